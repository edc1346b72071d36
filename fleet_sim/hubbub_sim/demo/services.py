"""Runs the collector and the aggregator as processes of their own."""

import os
import re
import secrets
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from hubbub.errors import HubbubError
from hubbub.plan import Plan, load_plan
from hubbub_sim.demo.plan import write_demo_plan
from hubbub_sim.pipelines import Services

_LISTENING = re.compile(r"listening on (\S+)")


@dataclass(frozen=True)
class Demo:
    plan: Plan
    plan_path: Path
    truth: Path
    services: Services


@contextmanager
def running_demo(days: int, collector_port: int = 0, aggregator_port: int = 0) -> Iterator[Demo]:
    """Both services, with no reports yet, in a folder that goes when the block ends."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="hubbub-demo-")))
        plan, truth = write_demo_plan(folder, days), folder / "truth"
        token = secrets.token_urlsafe()
        # A HUBBUB_* variable that is set for real services must not reach these.
        shared = {key: value for key, value in os.environ.items() if not key.startswith("HUBBUB_")}
        shared |= {"HUBBUB_PLAN": str(plan), "HUBBUB_DB": str(folder / "hubbub.db")}
        collector = stack.enter_context(
            _service("collector", collector_port, shared | {"HUBBUB_RELAY_TOKEN": token})
        )
        aggregator = stack.enter_context(
            _service("aggregator", aggregator_port, shared | {"HUBBUB_TRUTH": str(truth)})
        )
        services = Services(
            collector=_url("collector", collector),
            relay_token=token,
            aggregator=_url("aggregator", aggregator),
        )
        yield Demo(load_plan(plan), plan, truth, services)


@contextmanager
def _service(name: str, port: int, environment: dict[str, str]) -> Iterator[subprocess.Popen[str]]:
    command = [sys.executable, "-P", "-m", "hubbub_cli", name, f"--port={port}"]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()
            process.wait()


def _url(name: str, process: subprocess.Popen[str]) -> str:
    """Wait for the service to listen. From then on, what it logs goes to our standard error."""
    assert process.stderr is not None
    said = ""
    for line in process.stderr:
        if listening := _LISTENING.search(line):
            threading.Thread(target=_relay_log, args=(process,), daemon=True).start()
            return listening[1]
        said += line
    cause = said.strip().removeprefix("Error: ").replace("--port", f"--{name}-port")
    raise HubbubError(f"the {name} did not start. {cause}")


def _relay_log(process: subprocess.Popen[str]) -> None:
    assert process.stderr is not None
    # ValueError: the pipe was closed on the way out.
    with suppress(ValueError):
        sys.stderr.writelines(process.stderr)
