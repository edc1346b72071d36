"""Fills the volumes of docker-compose.yml. Secrets and keys are made once, and then kept."""

import secrets
import sys
from pathlib import Path

from hubbub.sealing import Keyring
from hubbub_sim.demo.plan import write_compose_plans

SECRETS = ("database-password", "relay-token", "read-token", "shuffler-token")


def keep_secret(path: Path) -> None:
    if not path.exists():
        # Renamed into place, so that an interrupted start cannot leave an empty secret.
        draft = path.with_suffix(".draft")
        draft.write_text(secrets.token_urlsafe(), encoding="ascii")
        draft.replace(path)


def public_key(path: Path) -> str:
    return Keyring.load(path).public_keys[-1] if path.exists() else Keyring.add_key(path)


def main(volumes: Path) -> None:
    for name in SECRETS:
        keep_secret(volumes / name / "value")
    write_compose_plans(
        volumes / "demo-plan",
        collector_key=public_key(volumes / "collector-keys" / "keys"),
        shuffler_key=public_key(volumes / "shuffler-keys" / "keys"),
    )
    print(
        "The dashboard takes any name, and the password that this prints:\n"
        "    docker compose exec aggregator cat /secrets/HUBBUB_READ_TOKEN/value"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
