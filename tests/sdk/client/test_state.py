"""State that is damaged, unwritable, busy, newer, or from the first release."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from hubbub.client.arguments import default_state_dir
from tests.support.devices import device_plan, letters_in, run_host

FIRST_RELEASE = Path(__file__).parent / "state_v1"
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits and permissions")


def rewrite(change):
    return lambda path: path.write_bytes(change(path.read_bytes()))


DAMAGE = {
    "missing": Path.unlink,
    "empty": rewrite(lambda content: b""),
    "cut in the header": rewrite(lambda content: content[:50]),
    "cut at a page": rewrite(lambda content: content[:8192]),
    "zeroed": rewrite(lambda content: bytes(len(content))),
    "a page zeroed": rewrite(lambda content: content[:16384] + bytes(4096) + content[20480:]),
    "a ledger entry changed": rewrite(lambda content: content.replace(b"closed4", b"closed1")),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_state_counts_today_as_spent_and_recovers_tomorrow(app, damage):
    app.send_day("a")
    DAMAGE[damage](app.folder / "state.sqlite3")
    assert app.send_day("a") == []
    budget = app.budget()
    assert (budget.status, budget.today.spent, budget.today.left) == ("damaged", 4, 0)
    app.clock.advance(days=-1)
    assert app.send_day("a") == []
    app.clock.advance(days=2)
    assert len(app.send_day("a")) == 1


def test_a_lost_ledger_is_taken_to_have_used_every_cap(app):
    app.plan = device_plan("daily_epsilon = 4\nepsilon_per_90_days = 360")
    app.send_day("a")
    DAMAGE["empty"](app.folder / "state.sqlite3")
    app.start()
    app.clock.advance(days=89)
    assert app.send_day("a") == []
    app.clock.advance(days=1)
    assert len(app.send_day("a")) == 1


def test_a_lost_tier_becomes_the_strictest(app):
    app.plan = device_plan("daily_epsilon = 4\ntiers = [1, 2]")
    app.start(tiers={"c": 1})
    DAMAGE["empty"](app.folder / "state.sqlite3")
    assert app.budget().daily_epsilon == 1


def test_a_state_folder_that_cannot_exist_leaves_the_host_running(app):
    app.folder.write_text("a file")
    assert app.send_day("a") == []
    client = app.start()
    assert (client.budget()["c"].status, client.budget()["c"].today.left) == ("unavailable", 0)
    assert str(app.folder) in client.diagnostics().problem
    assert client.sent() == []


UNWRITABLE = """
def run(**options):
    with Client(PLAN, URL, state_dir=STATE, **options) as client:
        client.record("m", "a")
        client.close_day()
        budget = client.budget()["c"]
        print(client.flush(60), budget.status, budget.today.left)
        return client

run(consent=True, clock=lambda: time.time() - 86400)
"""


@posix_only
def test_on_a_full_disk_nothing_is_sent_and_opting_out_still_works(app, server):
    code = (
        UNWRITABLE
        + """
import resource
_, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (0, hard))
run().set_consent(False)
resource.setrlimit(resource.RLIMIT_FSIZE, (hard, hard))
run()
"""
    )
    assert run_host(code, app.plan, server.url, app.folder).splitlines() == [
        "True closed 0.0",
        "False unavailable 0.0",
        "True off 0.0",
    ]
    assert len(server.requests) == 1


@posix_only
def test_with_read_only_state_nothing_is_sent(app, server):
    code = (
        UNWRITABLE
        + """
os.chmod(os.path.join(STATE, "state.sqlite3"), 0o444)
os.chmod(STATE, 0o555)
if os.geteuid() == 0:
    os.seteuid(65534)  # Permissions do not bind root.
run()
"""
    )
    with tempfile.TemporaryDirectory() as folder:
        assert run_host(code, app.plan, server.url, folder).endswith("False unavailable 0.0\n")
    assert len(server.requests) == 1


def test_events_wait_in_memory_while_another_process_holds_the_state(app, monkeypatch):
    monkeypatch.setattr("hubbub.client.state.WAIT_SECONDS", 0.01)
    app.plan = device_plan("daily_epsilon = 14")
    client = app.start()
    with closing(sqlite3.connect(app.folder / "state.sqlite3")) as other:
        other.execute("BEGIN IMMEDIATE")
        client.record("m", "b")
        assert not client.close_day()
    assert client.close_day()
    client.flush()
    assert letters_in(app.collector.envelopes) == ["b"]


def test_state_from_a_newer_release_is_left_alone(app):
    app.start()
    state = app.folder / "state.sqlite3"
    with closing(sqlite3.connect(state)) as db:
        db.execute("PRAGMA user_version = 99")
    before = state.read_bytes()
    assert app.send_day("a") == []
    assert "newer Hubbub" in app.start().diagnostics().problem
    assert state.read_bytes() == before


def test_state_from_the_first_release_opens_and_carries_on(app):
    """On its first day it sent its reports, on the second it was offline, and the third is open.

    The folder is never regenerated: a change of format needs a migration.
    """
    shutil.copytree(FIRST_RELEASE, app.folder)
    app.plan = (app.folder / "plan.toml").read_text()
    app.clock.advance(days=2)
    client = app.start(consent=None)
    assert (len(client.sent()), client.diagnostics().queued) == (2, 2)
    assert (client.budget()["c"].daily_epsilon, client.budget()["c"].lifetime.spent) == (13, 26)
    envelopes = sorted(app.send_day(consent=None), key=lambda envelope: envelope.day)
    assert letters_in(each for each in envelopes if each.metric == "m") == ["b", "c"]
    assert len({sent.envelope.reports[:2] for sent in client.sent() if sent.metric == "kept"}) == 1
    assert app.budget("stable").lifetime.spent == 4


def test_each_plan_has_a_default_folder_of_its_own_inside_the_platforms():
    folders = [default_state_dir(name) for name in ("My App", "my app", "../..", "語")]
    assert len(set(folders)) == 4
    assert {folder.parent.name for folder in folders} == {"hubbub"}


@posix_only
def test_a_new_state_folder_is_its_owners_alone(app):
    app.start()
    assert app.folder.stat().st_mode & 0o777 == 0o700
