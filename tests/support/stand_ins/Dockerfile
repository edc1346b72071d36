# Stand-ins for the official python, postgres and haproxy images, on one Debian root.
# Each keeps only the part of the original's interface that docker-compose.yml uses.

FROM hubbub-stand-in/debian AS haproxy
USER haproxy
STOPSIGNAL SIGUSR1
CMD ["haproxy", "-W", "-db", "-f", "/usr/local/etc/haproxy/haproxy.cfg"]

FROM hubbub-stand-in/debian AS postgres
ENV PATH=/usr/lib/postgresql/15/bin:$PATH PGDATA=/var/lib/postgresql/data LANG=C.UTF-8
COPY start-postgres.sh /usr/local/bin/
RUN install -d -o postgres -g postgres -m 700 "$PGDATA"
STOPSIGNAL SIGINT
ENTRYPOINT ["sh", "/usr/local/bin/start-postgres.sh"]
CMD ["postgres"]

# pip installs from the wheels inside, so that Hubbub's own Dockerfile builds with no network.
FROM hubbub-stand-in/debian AS python
ENV PIP_NO_INDEX=1 PIP_FIND_LINKS=/wheels LANG=C.UTF-8
RUN ln -s /usr/bin/python3 /usr/local/bin/python
COPY wheels /wheels
