"""The SDK as a guest of real processes: exits, forks, signals and kills."""

import json
import os
import socket
import time
from collections import Counter, defaultdict

import pytest

from tests.support.devices import CLEAR, device_plan, letters_in, run_host
from tests.support.servers import wait_until

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
NOISY_TEXT = 'kind = "text"\nmechanism = "cms"'


def received(server):
    return [json.loads(request.body) for request in server.requests]


def test_a_program_that_only_records_and_exits_reports_on_a_later_run(app, server):
    app.plan = device_plan(CLEAR)
    run = f"""
        import hubbub.client.client
        # Loading httpx can take more than the usual second on a crowded test machine.
        hubbub.client.client.Client.close.__defaults__ = (60,)
        clock = lambda: {app.clock.now} + {{}} * 86400
        Client(PLAN, URL, state_dir=STATE, consent=True, clock=clock).record("m", "b")
    """
    run_host(run.format(0), app.plan, server.url, app.folder)
    assert server.requests == []
    run_host(run.format(2), app.plan, server.url, app.folder)
    assert [(each["day"], each["reports"]) for each in received(server)] == [("2027-03-10", "Ag==")]


def test_the_timer_turns_the_day_and_uploads_with_no_call_from_the_host(app, monkeypatch):
    monkeypatch.setattr("hubbub.client.worker.FIRST_PAUSE_SECONDS", 0.01)
    monkeypatch.setattr("hubbub.client.worker.LONGEST_PAUSE_SECONDS", 0.02)
    app.plan = device_plan(CLEAR)
    with app.start(background=True) as client:
        client.record("m", "c")
        app.clock.advance(days=2)
        wait_until(lambda: app.collector.requests)
    assert letters_in(app.collector.envelopes) == ["c"]


def test_a_collector_that_never_answers_holds_up_neither_record_nor_exit(app):
    code = """
        import atexit
        atexit.register(lambda: print(time.monotonic() - ending))
        client = Client(PLAN, URL, state_dir=STATE, consent=True)
        client.close_day()
        while not client.sent():
            client.flush(0.05)
        print(client.flush(0.05))
        ending = time.monotonic()
        for _ in range(1000):
            client.record("m", "a")
    """
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        flushed, seconds = run_host(code, app.plan, url, app.folder).split()
    assert flushed == "False"
    assert float(seconds) < 2
    assert app.start(clock=time.time).diagnostics().queued == 1


@pytest.mark.skipif(os.name != "posix", reason="needs interval timers")
def test_record_is_safe_inside_record_from_signals_finalisers_and_threads(app, server):
    code = """
        import gc, signal, threading
        from hubbub.client import events

        client = Client(PLAN, URL, state_dir=STATE, consent=True, clock=lambda: 1804680000)
        calls = []

        def record(*_):
            calls.append(client.record("m", "a"))

        class Litter:
            def __init__(self):
                self.cycle = self
            __del__ = record

        absorb = events.Reservoir._absorb

        def interrupted(*arguments):
            signal.raise_signal(signal.SIGALRM)
            Litter()
            gc.collect(0)
            absorb(*arguments)

        def work():
            for _ in range(5000):
                record()

        events.Reservoir._absorb = interrupted
        signal.signal(signal.SIGALRM, record)
        threads = [threading.Thread(target=work) for _ in range(3)]
        for thread in threads:
            thread.start()
        work()
        for thread in threads:
            thread.join()
        client.close_day()
        print(client.flush(60), len(calls) > 20000, client.diagnostics().invalid)
    """
    assert run_host(code, device_plan(CLEAR), server.url, app.folder) == "True True {}\n"
    assert [each["reports"] for each in received(server)] == ["AQ=="]


def test_record_touches_no_file_socket_or_module_and_a_counting_app_stays_small(app, server):
    plan = device_plan(metric='kind = "emoji"\nmechanism = "cms"')
    code = """
        client = Client(PLAN, URL, state_dir=STATE, background=False)
        client.set_consent(True)
        events = []
        sys.addaudithook(lambda event, arguments: events.append(event))
        for _ in range(1000):
            client.record("m", "😂")
        print(events)
        client.close_day()
        client.flush(60)
        heavy = ("hubbub_", "hubbub.sealing", "hubbub.learning", "cryptography", "scipy", "sqlal")
        print([name for name in sys.modules if name.startswith(heavy)])
    """
    assert run_host(code, plan, server.url, app.folder) == "[]\n[]\n"
    assert len(server.requests) == 1


def test_an_asyncio_program_needs_nothing_special(app, server):
    code = """
        import asyncio

        async def main():
            with Client(PLAN, URL, state_dir=STATE, consent=True) as client:
                client.record("m", "b")
                await asyncio.to_thread(client.close_day)
                print(await asyncio.to_thread(client.flush, 60))

        asyncio.run(main())
    """
    assert run_host(code, device_plan(CLEAR), server.url, app.folder) == "True\n"
    assert [each["reports"] for each in received(server)] == ["Ag=="]


@needs_fork
def test_four_forked_children_share_one_budget_and_send_each_report_once(app, server):
    plan = device_plan("daily_epsilon = 8\nreports_per_day = 8", NOISY_TEXT)
    code = """
        from hubbub.testing import ManualClock
        clock = ManualClock()
        client = Client(PLAN, URL, state_dir=STATE, consent=True, clock=clock)
        client.record("m", "same")
        clock.advance(days=2)
        children = []
        for _ in range(4):
            if (pid := os.fork()) == 0:
                client.record("m", "same")
                while not (client.close_day() and client.flush(60)):
                    time.sleep(0.01)
                sys.exit()
            children.append(pid)
        print([os.waitpid(pid, 0)[1] for pid in children], client.budget()["c"].lifetime.spent)
    """
    assert run_host(code, plan, server.url, app.folder) == "[0, 0, 0, 0] 16.0\n"
    envelopes = received(server)
    assert list(Counter(each["day"] for each in envelopes).values()) == [8, 8]
    assert len({each["id"] for each in envelopes}) == 16
    assert len({each["reports"] for each in envelopes}) == 16


@needs_fork
def test_forked_children_draw_different_noise_from_the_same_state(app, server):
    code = """
        import shutil
        client = Client(PLAN, URL, state_dir=STATE, consent=True, background=False)
        shutil.copytree(STATE, STATE + "-copy")
        for _ in range(4):
            shutil.copytree(STATE + "-copy", STATE, dirs_exist_ok=True)
            if (pid := os.fork()) == 0:
                client.record("m", "same")
                client.close_day()
                os._exit(not client.flush(60))
            assert os.waitpid(pid, 0)[1] == 0
    """
    run_host(code, device_plan(metric=NOISY_TEXT), server.url, app.folder)
    for field in ("id", "reports"):
        assert len({each[field] for each in received(server)}) == 4


@needs_fork
def test_a_multiprocessing_worker_saves_its_events_as_it_ends(app, server):
    app.plan = device_plan(CLEAR)
    code = f"""
        import multiprocessing
        client = Client(PLAN, URL, state_dir=STATE, consent=True, clock=lambda: {app.clock.now})
        worker = multiprocessing.get_context("fork").Process(target=client.record, args=("m", "c"))
        worker.start()
        worker.join()
    """
    run_host(code, app.plan, server.url, app.folder)
    assert letters_in(app.send_day()) == ["c"]


KILLER = """
    import json, mmap, random, signal, struct, httpx
    # Shared with every child, so that time carries on where a killed one left it.
    shared = mmap.mmap(-1, 8)
    clock = lambda: struct.unpack("d", shared)[0]
    def wait(seconds):
        struct.pack_into("d", shared, 0, clock() + seconds)
    wait(1804680000)
    transport = httpx.HTTPTransport(verify=False)

    def live_a_day():
        options = dict(state_dir=STATE, consent=True, clock=clock, transport=transport)
        client = Client(PLAN, URL, background=False, **options)
        for word in ("one", "two"):
            client.record("m", word)
            client.tick()
        client.close_day()
        assert client.flush(60)
        wait(86400)
        return client

    live_a_day()
    start = time.monotonic()
    live_a_day()
    day_seconds = min(time.monotonic() - start, 0.2)
    moments, torn = random.Random(0), 0
    for _ in range(200):
        started, starting = os.pipe()
        if (pid := os.fork()) == 0:
            os.write(starting, b".")
            while True:
                live_a_day()
        os.read(started, 1)
        time.sleep(moments.uniform(0, 2 * day_seconds))
        os.kill(pid, signal.SIGKILL)
        assert os.waitpid(pid, 0)[1] == signal.SIGKILL
        torn += os.path.exists(os.path.join(STATE, "state.sqlite3-journal"))
        os.close(started), os.close(starting)
        wait(31)  # Past the killed process's lease on a report.
    client = live_a_day()
    sent = {each.id: each.body.decode() for each in client.sent()}
    print(json.dumps([torn, client.budget()["c"].lifetime.spent, sent]))
"""


@needs_fork
def test_200_kills_never_overspend_a_day_or_change_a_report(app, server):
    plan = device_plan("daily_epsilon = 6\nreports_per_day = 3", NOISY_TEXT)
    torn, spent, sent = json.loads(run_host(KILLER, plan, server.url, app.folder))
    bodies = defaultdict(set)
    for request in server.requests:
        bodies[json.loads(request.body)["day"]].add(request.body.decode())
    assert {len(different) for different in bodies.values()} == {3}
    assert spent == 6 * len(bodies)
    assert set(sent.values()) == set().union(*bodies.values())
    # Some kills must have cut a transaction short, and some an upload.
    assert torn > 0
    assert len(server.requests) > 3 * len(bodies)
