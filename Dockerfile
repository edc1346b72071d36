# One image for every Hubbub service in docker-compose.yml.
ARG PYTHON_IMAGE=python:3.11-slim-bookworm
FROM ${PYTHON_IMAGE}
ENV PATH=/opt/hubbub/bin:$PATH PYTHONUNBUFFERED=1
ENTRYPOINT ["sh", "/opt/source/deploy/entrypoint.sh"]
CMD ["hubbub", "--help"]
WORKDIR /tmp

# A new volume takes the owner of the folder that it is mounted on.
RUN useradd --uid 10001 --no-create-home --home-dir /tmp hubbub \
    && mkdir /generated && cd /generated \
    && install -d -o hubbub /truth /state demo-plan database-password relay-token read-token \
        collector-keys shuffler-token shuffler-keys

# The dependencies get a layer of their own, which an edit to the code does not rebuild.
COPY pyproject.toml constraints.txt /opt/source/
RUN python -m venv /opt/hubbub && cd /opt/source && touch README.md LICENSE NOTICE \
    && pip install --quiet --no-cache-dir --constraint constraints.txt ".[all]"

COPY . /opt/source/
RUN pip install --quiet --no-cache-dir --no-deps --force-reinstall /opt/source \
    && chmod -R a+rX /opt/source
USER 10001
