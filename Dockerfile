# One image for every Hubbub service in docker-compose.yml.
ARG PYTHON_IMAGE=python:3.11-slim-bookworm
FROM ${PYTHON_IMAGE}
ENV PATH=/opt/hubbub/bin:$PATH PYTHONUNBUFFERED=1

# The dependencies get a layer of their own, which an edit to the code does not rebuild.
WORKDIR /opt/source
COPY pyproject.toml constraints.txt ./
RUN python -m venv /opt/hubbub && touch README.md LICENSE NOTICE \
    && pip install --quiet --no-cache-dir --constraint constraints.txt ".[all]"

# A new volume takes the owner of the folder that it is mounted on.
RUN useradd --uid 10001 --no-create-home --home-dir /tmp hubbub \
    && mkdir /generated && cd /generated \
    && install -d -o hubbub /truth /state demo-plan database-password relay-token read-token \
        collector-keys shuffler-token shuffler-keys

COPY . .
RUN pip install --quiet --no-cache-dir --no-deps --force-reinstall . && chmod -R a+rX deploy

USER 10001
WORKDIR /tmp
ENTRYPOINT ["sh", "/opt/source/deploy/entrypoint.sh"]
CMD ["hubbub", "--help"]
