"""Drives the real docker-compose.yml, as a project of its own on free ports."""

import json
import os
import secrets
import shlex
import shutil
import subprocess
import tempfile
import time
from functools import cached_property
from pathlib import Path

import httpx

from hubbub_aggregator.truth import load_truth
from tests.support.stand_ins import PROJECT, run

PATIENCE_SECONDS = 600


def compose_command():
    """$HUBBUB_COMPOSE, or else whichever Compose is installed. None if no engine answers."""
    if not shutil.which("docker") or _fails("docker", "info"):
        return None
    if "HUBBUB_COMPOSE" in os.environ:
        return shlex.split(os.environ["HUBBUB_COMPOSE"])
    if not _fails("docker", "compose", "version"):
        return ["docker", "compose"]
    return ["docker-compose"] if shutil.which("docker-compose") else None


def _fails(*command):
    return subprocess.run(command, capture_output=True).returncode != 0


class Stack:
    def __init__(self, command, variables, folder):
        self.name = f"hubbub-test-{secrets.token_hex(4)}"
        # No .env file and no variable of the developer's may change what is tested.
        (no_settings := folder / "empty.env").touch()
        self._command = [*command, f"--project-name={self.name}", f"--env-file={no_settings}"]
        self._command += ["--file", PROJECT / "docker-compose.yml"]
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("HUBBUB_", "COMPOSE_"))
        }
        self._environment = inherited | {
            "HUBBUB_IMAGE": "hubbub:test",
            "HUBBUB_COLLECTOR_PORT": "0",
            "HUBBUB_AGGREGATOR_PORT": "0",
            "COMPOSE_HTTP_TIMEOUT": str(PATIENCE_SECONDS),
            **variables,
        }

    def compose(self, *arguments, **variables):
        return run(*self._command, *arguments, env=self._environment | variables)

    def containers(self, service=None):
        """Oldest first, stopped ones included."""
        labels = [f"project={self.name}", *([f"service={service}"] if service else [])]
        filters = [f"--filter=label=com.docker.compose.{label}" for label in labels]
        return run("docker", "ps", "--all", "--quiet", *filters).split()[::-1]

    def inspect(self, container):
        return json.loads(run("docker", "inspect", container))[0]

    def addresses(self, service):
        return [
            network["IPAddress"]
            for container in self.containers(service)
            for network in self.inspect(container)["NetworkSettings"]["Networks"].values()
        ]

    def logs(self, container):
        return subprocess.check_output(
            ["docker", "logs", container], stderr=subprocess.STDOUT, text=True
        )

    def python(self, container, program, *arguments):
        """The JSON that a program prints inside a container."""
        return json.loads(run("docker", "exec", container, "python", "-c", program, *arguments))

    def url(self, service, port):
        (binding,) = self.inspect(self.containers(service)[0])["NetworkSettings"]["Ports"][
            f"{port}/tcp"
        ]
        return f"http://{binding['HostIp']}:{binding['HostPort']}"

    @cached_property
    def read_token(self):
        path = "/secrets/HUBBUB_READ_TOKEN/value"
        return self.compose("exec", "-T", "aggregator", "cat", path)

    def get(self, path):
        """The aggregator's JSON."""
        response = httpx.get(
            self.url("aggregator", 8000) + path,
            auth=("anyone", self.read_token),
            timeout=PATIENCE_SECONDS,
            trust_env=False,
        )
        return response.raise_for_status().json()

    def stored(self):
        """Reports that are committed, folded or not."""
        return sum(row["reports"] + row["pending"] for row in self.get("/v1/metrics")["metrics"])

    def truth(self):
        with tempfile.TemporaryDirectory() as folder:
            run("docker", "cp", f"{self.containers('aggregator')[0]}:/truth", folder)
            return load_truth(Path(folder, "truth"))

    def wait_until(self, condition):
        """An error from the aggregator counts as "not yet": it may be starting."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                if condition():
                    return
            except httpx.HTTPError:
                pass
            assert time.monotonic() < deadline, self.compose("logs", "--tail=20")
            time.sleep(0.3)

    def wait_for_backfill(self, container):
        def finished():
            assert self.inspect(container)["State"]["Running"], self.logs(container)
            return "100%" in self.logs(container)

        self.wait_until(finished)

    def stop_gracefully(self, container):
        run("docker", "stop", f"--time={PATIENCE_SECONDS}", container)
        assert self.inspect(container)["State"]["ExitCode"] == 0, self.logs(container)
