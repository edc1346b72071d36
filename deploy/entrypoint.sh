# A volume mounted at /secrets/NAME becomes the variable NAME, which keeps secrets out of the
# compose file and of `docker inspect`.
set -eu
for file in /secrets/*/value; do
    if [ -f "$file" ]; then
        export "$(basename "$(dirname "$file")")=$(cat "$file")"
    fi
done
exec "$@"
