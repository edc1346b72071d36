"""hubbub demo"""

import signal
import time
from contextlib import suppress

import click

from hubbub_cli.options import format_option
from hubbub_cli.output import note
from hubbub_cli.simulating import (
    SDK_DEVICES,
    days_option,
    devices_option,
    progress_bar,
    show_outcome,
)
from hubbub_sim.demo import running_demo
from hubbub_sim.fleet import Fleet
from hubbub_sim.pipelines import RemotePipeline
from hubbub_sim.simulation import Simulation

_PORT = click.IntRange(0, 65535)
# Few enough that every metric fits on a screen or two.
_FIGURES = 6


@click.command("demo")
@devices_option
@days_option
@click.option("--exit", "leave", is_flag=True, help="Stop once the estimates are printed.")
@click.option("--collector-port", type=_PORT, default=8000, help="0 picks a free port.")
@click.option("--aggregator-port", type=_PORT, default=8001, help="0 picks a free port.")
@format_option
def command(
    devices: int,
    days: int,
    leave: bool,
    collector_port: int,
    aggregator_port: int,
    output_format: str,
) -> None:
    """Run both services on SQLite, send them a simulated week, and print what they estimate."""
    # So that the services are stopped and the folder is removed, as on Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with running_demo(days, collector_port, aggregator_port) as demo:
        dashboard = f"Dashboard: {demo.services.aggregator}/"
        if not leave:
            note(dashboard)
        fleet = Fleet(demo.plan, devices, min(SDK_DEVICES, devices))
        with RemotePipeline(demo.plan, demo.services) as pipeline:
            simulation = Simulation(fleet, pipeline, days, truth_path=demo.truth)
            with progress_bar(devices, days) as progress:
                simulation.run(progress)
            note("Estimating, and searching for strings that no list holds...\n")
            show_outcome(output_format, simulation.outcome(_FIGURES))
        if leave:
            return
        with suppress(KeyboardInterrupt):
            note(f"\nCollector: {demo.services.collector}  (its plan: {demo.plan_path})")
            note(dashboard)
            note("Ctrl-C stops the demo and deletes its data.")
            while True:
                time.sleep(3600)
