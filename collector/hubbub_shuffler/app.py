"""Puts the shuffler together."""

import time

from fastapi import FastAPI
from prometheus_client import CollectorRegistry

from hubbub.errors import HubbubError
from hubbub.plan import Plan
from hubbub.plan.shuffle import Shuffle
from hubbub.sealing import Keyring
from hubbub_shuffler.census import CensusMetrics
from hubbub_shuffler.forwarding import Forwarder
from hubbub_shuffler.intake import Intake, router
from hubbub_shuffler.mixing import Mixer
from hubbub_shuffler.settings import MAX_INTERVAL, MIN_INTERVAL, ShufflerSettings
from hubbub_shuffler.window import Window
from hubbub_store import Database
from hubbub_store.retention import delete_some_receipts
from hubbub_store.serving import Clock, Job, service_app
from hubbub_store.serving.entrance import Entrance

FORWARD_SECONDS = 0.5
RECEIPTS_SECONDS = 600


def create_app(
    plan: Plan, database: Database, settings: ShufflerSettings, clock: Clock = time.time
) -> FastAPI:
    """`database` is the shuffler's own, opened with `SHUFFLER_SCHEMA`."""
    if plan.shuffle is None:
        raise HubbubError("The plan has no [shuffle] table, so devices would send nothing here.")
    keyring = Keyring.load(settings.keys)
    _check_settings(plan.shuffle, keyring, settings)
    window = Window(plan.late_days, clock)
    registry = CollectorRegistry()
    registry.register(CensusMetrics(database))
    intake = Intake(plan, database, keyring, window, registry)
    mixer = Mixer(database, plan.shuffle.min_batch, window)
    forwarder = Forwarder(database, settings, window)

    def forget_closed_days() -> bool:
        return delete_some_receipts(database, before=window.first_open_day())

    jobs = [
        Job("mix", settings.interval, mixer.run_round),
        Job("forward", min(settings.interval, FORWARD_SECONDS), forwarder.send_one_part),
        Job("receipts", RECEIPTS_SECONDS, forget_closed_days),
    ]
    closers = [intake.commits.close, forwarder.close]
    app = service_app("shuffler", database, registry=registry, jobs=jobs, closers=closers)
    app.include_router(router(intake, Entrance(plan, settings.relay_token, settings.rate_limit)))
    return app


def _check_settings(shuffle: Shuffle, keyring: Keyring, settings: ShufflerSettings) -> None:
    if not MIN_INTERVAL <= settings.interval <= MAX_INTERVAL:
        raise HubbubError(f"--interval must be {MIN_INTERVAL:g} to {MAX_INTERVAL:g} seconds.")
    own = [key for key in shuffle.route if key in keyring.public_keys]
    if shuffle.collector_key in own:
        raise HubbubError(
            f"{settings.keys} holds the collector's key, with which a shuffler could read every "
            "report beside its sender. Make the shuffler its own with `hubbub keygen`."
        )
    if not own:
        raise HubbubError(f"{settings.keys} holds none of the plan's shuffle.shuffler_keys.")
    if shuffle.route[0] not in own and not settings.relay_token:
        raise HubbubError(
            "This shuffler follows another, so set HUBBUB_RELAY_TOKEN, and give the same token "
            "to that one as HUBBUB_FORWARD_TOKEN."
        )
