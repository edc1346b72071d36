# PostgreSQL, collectors behind a proxy, the aggregator and a simulated fleet: see docs/compose.md.
#
# Secrets are generated into volumes at first start. A volume mounted at /secrets/NAME becomes the
# variable NAME (deploy/entrypoint.sh), so each service holds only the secrets listed under it.

x-hubbub: &hubbub
  image: ${HUBBUB_IMAGE:-hubbub:local}
  pull_policy: never
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 30s

x-settings: &settings
  HUBBUB_PLAN: /plan/plan.toml
  HUBBUB_DB: postgresql://hubbub@postgres/hubbub
  HUBBUB_HOST: 0.0.0.0
  HUBBUB_PORT: "8000"

x-ready: &ready
  test:
    - CMD
    - python
    - -Sc
    - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8000/readyz")
  interval: 5s
  timeout: 5s
  start_period: 120s

x-migrated: &migrated
  migrate: {condition: service_completed_successfully}

services:
  set-up:
    <<: *hubbub
    pull_policy: build
    build:
      context: .
      args:
        PYTHON_IMAGE: ${PYTHON_IMAGE:-python:3.11-slim-bookworm}
    command: [python, /opt/source/deploy/set_up.py, /generated]
    restart: "no"
    network_mode: none
    volumes:
      - demo-plan:/generated/demo-plan
      - database-password:/generated/database-password
      - relay-token:/generated/relay-token
      - read-token:/generated/read-token
      - collector-keys:/generated/collector-keys
      - shuffler-token:/generated/shuffler-token
      - shuffler-keys:/generated/shuffler-keys

  postgres:
    image: ${POSTGRES_IMAGE:-postgres:15-bookworm}
    restart: unless-stopped
    environment:
      POSTGRES_USER: hubbub
      POSTGRES_DB: hubbub
      POSTGRES_PASSWORD_FILE: /secrets/database-password/value
    volumes:
      - database:/var/lib/postgresql/data
      - database-password:/secrets/database-password:ro
    networks: [database]
    healthcheck:
      # Over TCP: while it creates the database, the image listens on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, hubbub]
      interval: 3s
      start_period: 120s
    depends_on:
      set-up: {condition: service_completed_successfully}

  migrate:
    <<: *hubbub
    command: [hubbub, migrate]
    restart: "no"
    environment: *settings
    volumes:
      - database-password:/secrets/PGPASSWORD:ro
    networks: [database]
    depends_on:
      postgres: {condition: service_healthy}

  collector:
    <<: *hubbub
    command: [hubbub, collector]
    deploy:
      replicas: ${HUBBUB_COLLECTORS:-2}
    environment:
      <<: *settings
      HUBBUB_KEYS: /keys/keys
      # Docker's address pools. Devices have no route here but through the proxy.
      HUBBUB_TRUSTED_PROXIES: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16
      HUBBUB_RATE_LIMIT:
    volumes:
      - ${HUBBUB_PLAN_FOLDER:-demo-plan}:/plan:ro
      - collector-keys:/keys:ro
      - database-password:/secrets/PGPASSWORD:ro
      - relay-token:/secrets/HUBBUB_RELAY_TOKEN:ro
    networks: [ingest, database]
    healthcheck: *ready
    depends_on: *migrated

  proxy:
    image: ${HAPROXY_IMAGE:-haproxy:lts}
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    volumes:
      - ./deploy/haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
    ports: ["127.0.0.1:${HUBBUB_COLLECTOR_PORT:-8000}:8080"]
    networks:
      devices:
      ingest:
      uploads-from-host:
        aliases: [proxy-for-host]
    healthcheck:
      <<: *ready
      # The image has no HTTP client.
      test:
        - CMD
        - bash
        - -c
        - exec 3<>/dev/tcp/127.0.0.1/8000; printf 'GET /readyz HTTP/1.0\r\n\r\n' >&3; grep -q '^HTTP/1.. 200' <&3
    depends_on: [collector]

  aggregator:
    <<: *hubbub
    command: [hubbub, aggregator]
    environment:
      <<: *settings
      HUBBUB_TRUTH: /truth
    volumes:
      - ${HUBBUB_PLAN_FOLDER:-demo-plan}:/plan:ro
      - truth:/truth:ro
      - database-password:/secrets/PGPASSWORD:ro
      - read-token:/secrets/HUBBUB_READ_TOKEN:ro
    ports: ["127.0.0.1:${HUBBUB_AGGREGATOR_PORT:-8001}:8000"]
    networks: [database, readers-from-host]
    healthcheck: *ready
    depends_on: *migrated

  fleet:
    <<: *hubbub
    command: [hubbub, simulate, --live, --truth, /truth]
    restart: "no"
    deploy:
      replicas: ${HUBBUB_FLEETS:-1}
    environment:
      HUBBUB_PLAN: /plan/direct.toml
      HUBBUB_COLLECTOR: http://proxy:8000
      HUBBUB_DEVICES: ${HUBBUB_DEVICES:-1000000}
    volumes:
      - demo-plan:/plan:ro
      - truth:/truth
      - relay-token:/secrets/HUBBUB_RELAY_TOKEN:ro
    networks: [devices]
    depends_on:
      proxy: {condition: service_healthy}

  shuffler:
    <<: *hubbub
    profiles: [shuffle]
    command: [hubbub, shuffler]
    environment:
      <<: *settings
      HUBBUB_DB: /state/shuffler.db
      HUBBUB_KEYS: /keys/keys
      HUBBUB_FORWARD_TO: http://proxy:8000
      HUBBUB_INTERVAL: "5"
    volumes:
      - ${HUBBUB_PLAN_FOLDER:-demo-plan}:/plan:ro
      - shuffler-state:/state
      - shuffler-keys:/keys:ro
      - shuffler-token:/secrets/HUBBUB_RELAY_TOKEN:ro
      - relay-token:/secrets/HUBBUB_FORWARD_TOKEN:ro
    networks: [shuffled-devices, devices]
    healthcheck: *ready
    depends_on:
      proxy: {condition: service_healthy}

  shuffled-fleet:
    <<: *hubbub
    profiles: [shuffle]
    command: [hubbub, simulate, --live, --truth, /truth]
    restart: "no"
    deploy:
      replicas: ${HUBBUB_FLEETS:-1}
    environment:
      HUBBUB_PLAN: /plan/shuffled.toml
      HUBBUB_SHUFFLER: http://shuffler:8000
      HUBBUB_DEVICES: ${HUBBUB_SHUFFLED_DEVICES:-10000}
    volumes:
      - demo-plan:/plan:ro
      - truth:/truth
      - shuffler-token:/secrets/HUBBUB_SHUFFLER_TOKEN:ro
    networks: [shuffled-devices]
    depends_on:
      shuffler: {condition: service_healthy}

  # Dask runs whatever it is sent, so its network leads nowhere and it holds no secret.
  scheduler:
    <<: *hubbub
    profiles: [dask]
    command: [dask, scheduler, --no-dashboard]
    networks: [cluster]
    healthcheck:
      <<: *ready
      test:
        - CMD
        - python
        - -Sc
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8787/health")
    depends_on:
      set-up: {condition: service_completed_successfully}

  worker:
    <<: *hubbub
    profiles: [dask]
    command: [dask, worker, "tcp://scheduler:8786", --nthreads, "1", --memory-limit, 2GB, --no-dashboard]
    deploy:
      replicas: 2
    networks: [cluster]
    depends_on:
      scheduler: {condition: service_healthy}

  crowd:
    <<: *hubbub
    profiles: [dask]
    command: [hubbub, simulate, --format, table]
    restart: "no"
    environment:
      HUBBUB_PLAN: /plan/direct.toml
      HUBBUB_SCHEDULER: tcp://scheduler:8786
      HUBBUB_DEVICES: ${HUBBUB_DEVICES:-1000000}
    volumes:
      - demo-plan:/plan:ro
    networks: [cluster]
    depends_on: [worker]

networks:
  devices: {internal: true}
  shuffled-devices: {internal: true}
  ingest: {internal: true}
  database: {internal: true}
  cluster: {internal: true}
  # Docker publishes no port from an internal network.
  uploads-from-host:
  readers-from-host:

volumes:
  database:
  demo-plan:
  truth:
  shuffler-state:
  database-password:
  relay-token:
  read-token:
  collector-keys:
  shuffler-token:
  shuffler-keys:
