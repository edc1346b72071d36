# One image for every Hubbub service in docker-compose.yml.
ARG PYTHON_IMAGE=python:3.11-slim-bookworm

FROM ${PYTHON_IMAGE} AS build
RUN python -m venv /opt/hubbub
WORKDIR /source
# The dependencies get a layer of their own, which an edit to the code does not rebuild.
COPY pyproject.toml ./
RUN touch README.md LICENSE NOTICE && /opt/hubbub/bin/pip install --no-cache-dir ".[all]"
COPY . .
RUN /opt/hubbub/bin/pip install --no-cache-dir --no-deps --force-reinstall .

FROM ${PYTHON_IMAGE}
# A new volume takes the owner of the folder that it is mounted on.
RUN useradd --uid 10001 --no-create-home --home-dir /tmp hubbub \
    && mkdir /generated && cd /generated \
    && install -d -o hubbub /truth /state demo-plan database-password relay-token read-token \
        collector-keys shuffler-token shuffler-keys
COPY --from=build /opt/hubbub /opt/hubbub
COPY deploy/entrypoint.sh deploy/set_up.py /opt/deploy/
ENV PATH=/opt/hubbub/bin:$PATH PYTHONUNBUFFERED=1
USER 10001
WORKDIR /tmp
ENTRYPOINT ["sh", "/opt/deploy/entrypoint.sh"]
CMD ["hubbub", "--help"]
