# Creates the cluster from the official image's variables on first start, then runs as postgres.
set -eu
as_postgres="setpriv --reuid postgres --regid postgres --init-groups"

if [ ! -s "$PGDATA/PG_VERSION" ]; then
    $as_postgres initdb --username "$POSTGRES_USER" --pwfile "$POSTGRES_PASSWORD_FILE" \
        --auth-local trust --auth-host scram-sha-256
    echo "CREATE DATABASE $POSTGRES_DB" | $as_postgres postgres --single postgres
    echo "host all all all scram-sha-256" >> "$PGDATA/pg_hba.conf"
    echo "listen_addresses = '*'" >> "$PGDATA/postgresql.conf"
fi
exec $as_postgres "$@"
