import itertools
import operator
import os
import socket
import subprocess
import sys

import psutil
import pytest

from hubbub.errors import HubbubError
from hubbub_aggregator import executors
from hubbub_aggregator.executors import TASKS_IN_FLIGHT_PER_WORKER, Workers
from tests.support.servers import wait_until


def test_results_keep_their_order_and_items_are_read_only_a_little_ahead():
    items = itertools.count()
    with Workers(processes=2) as workers:
        results = list(itertools.islice(workers.map(operator.neg, items), 20))
    assert results == [-number for number in range(20)]
    assert next(items) <= 20 + 2 * TASKS_IN_FLIGHT_PER_WORKER


def test_a_worker_that_dies_gets_a_message():
    with Workers(processes=2) as workers, pytest.raises(HubbubError, match="was killed"):
        list(workers.map(os._exit, [1, 1]))


def test_workers_go_when_their_parent_is_killed():
    program = """
from hubbub_aggregator.executors import Workers
workers = Workers(processes=2)
print(list(workers.map(abs, range(4))), flush=True)
input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as parent:
        parent.stdout.readline()
        children = psutil.Process(parent.pid).children()
        parent.kill()
    assert children

    def gone(child):
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(lambda: all(map(gone, children)))


def test_a_scheduler_that_is_not_there_is_named(monkeypatch):
    monkeypatch.setattr(executors, "CLUSTER_TIMEOUT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with Workers(address) as workers, pytest.raises(HubbubError, match=address):
            list(workers.map(abs, [1]))
