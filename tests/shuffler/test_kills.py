"""Real processes, killed around every commit of every hop, and then at random."""

import random
import time
from collections import Counter
from contextlib import ExitStack, closing, suppress

import httpx
import pytest

from hubbub.sealing import SEALED_PATH
from hubbub_collector import CollectorSettings
from hubbub_store.serving import utc_today
from tests.support.doomed_hop import DoomedHop
from tests.support.postgres import shared_cluster
from tests.support.servers import run_servers, wait_until
from tests.support.shuffling import (
    SERIALS,
    TOKEN,
    Chain,
    counted_serials,
    sealed_serials,
    shuffled_plan,
)

MIN_BATCH = 8
RANDOM_KILLS = 2


def deaths(chance, *transactions):
    around_commits = [(name, moment) for name in transactions for moment in ("before", "after")]
    return around_commits + [chance.uniform(0.1, 1) for _ in range(RANDOM_KILLS)]


def start_hops(stack, folder, databases):
    """The collector, and then each shuffler, from the last to the first."""
    chance, hops = random.Random(0), []
    for name, database in databases.items():
        options = [f"--plan={folder}/plan.toml", f"--keys={folder}/{name}.keys"]
        options += [f"--db={database}", f"--relay-token={TOKEN}"]
        if hops:
            options += [f"--forward-to={hops[-1].url}", f"--forward-token={TOKEN}"]
            planned = deaths(chance, "hold", "release", "settle_part")
            hop = DoomedHop(["shuffler", *options, "--interval=0.02"], planned)
        else:
            hop = DoomedHop(["collector", *options], deaths(chance, "store_uploads"))
        hops.append(stack.enter_context(closing(hop)))
    return hops


@pytest.mark.parametrize(("shufflers", "store"), [(2, "sqlite"), (1, "postgresql")])
def test_no_kill_loses_or_doubles_a_report(tmp_path, shufflers, store):
    plan = shuffled_plan(tmp_path, shufflers, MIN_BATCH)
    databases = {
        name: tmp_path / f"{name}.db" if store == "sqlite" else shared_cluster().new_database()
        for name in ("collector", *(f"shuffler{hop}" for hop in reversed(range(shufflers))))
    }
    sent = Counter()
    with ExitStack() as stack:
        hops = start_hops(stack, tmp_path, databases)
        http = stack.enter_context(httpx.Client(trust_env=False, timeout=60))

        def acknowledged(body):
            for hop in hops:
                hop.revive()
            with suppress(httpx.TransportError):
                headers = {"Authorization": f"Bearer {TOKEN}"}
                return http.post(
                    hops[-1].url + SEALED_PATH, content=body, headers=headers
                ).is_success

        def upload(count):
            serials = [(sent.total() + offset) % SERIALS for offset in range(count)]
            body = sealed_serials(plan, serials, today).to_json()
            wait_until(lambda: acknowledged(body), seconds=120)
            sent.update(serials)

        today = utc_today(time.time)
        while any(hop.deaths for hop in hops):
            for count in (1, 4, 7):
                upload(count)
            # A pool leaves only once it stands still.
            time.sleep(0.15)
        upload(MIN_BATCH)

        settings = CollectorSettings(keys=tmp_path / "collector.keys")
        with run_servers(plan, tmp_path, databases["collector"], collector=settings) as servers:
            estimates = Chain([], servers).estimates(sent.total())
    assert counted_serials(estimates) == sent
    assert estimates["shuffle"]["smallest_batch"] >= MIN_BATCH
