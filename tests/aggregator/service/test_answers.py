import asyncio
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest

from hubbub_aggregator.service import answers as answers_module
from hubbub_aggregator.service.answers import Answers
from hubbub_store.serving import Refused


class Estimator:
    """Answers with the data as it was when the run began, once the gate is open."""

    def __init__(self):
        self.data = 1
        self.runs = 0
        self.began = threading.Event()
        self.gate = threading.Event()
        self.gate.set()

    def __call__(self):
        result = SimpleNamespace(data=self.data, rows=list)
        self.runs += 1
        self.began.set()
        assert self.gate.wait(30)
        return result


def scenario(test):
    def run():
        with closing(Answers()) as answers:
            asyncio.run(test(answers, Estimator()))

    return run


@scenario
async def test_equal_questions_share_one_run_until_the_data_changes(answers, estimator):
    await asyncio.gather(*(answers.get("q", 1, estimator) for _ in range(5)))
    await answers.get("q", 1, estimator)
    assert estimator.runs == 1
    await answers.get("q", 2, estimator)
    assert estimator.runs == 2


@scenario
async def test_a_run_that_began_before_an_upload_does_not_answer_for_it(answers, estimator):
    estimator.gate.clear()
    early = asyncio.create_task(answers.get("q", 1, estimator))
    await asyncio.to_thread(estimator.began.wait)
    estimator.data = 2
    late = asyncio.gather(*(answers.get("q", 2, estimator) for _ in range(3)))
    await asyncio.sleep(0)
    estimator.gate.set()
    assert [answer.result.data for answer in (await early, *await late)] == [1, 2, 2, 2]
    assert estimator.runs == 2


@scenario
async def test_a_stuck_search_holds_up_no_other_question(answers, search):
    await answers.get("search", 1, search, slow=True)
    search.gate.clear()
    search.data = 2
    stale = await answers.get("search", 2, search, slow=True, stale_will_do=True)
    more = asyncio.gather(*(answers.get(n, 2, search, slow=True) for n in range(3)))
    assert stale.result.data == 1
    assert (await answers.get("quick", 1, Estimator())).revision == 1
    search.gate.set()
    await more
    assert (await answers.get("search", 2, search, stale_will_do=True)).result.data == 2


@scenario
async def test_too_many_questions_at_once_get_503(answers, estimator):
    estimator.gate.clear()
    asked = range(answers_module.MAX_IN_PROGRESS)
    waiting = asyncio.gather(*(answers.get(n, 1, estimator) for n in asked))
    await asyncio.sleep(0)
    with pytest.raises(Refused, match="Too much work"):
        await answers.get("one more", 1, estimator)
    estimator.gate.set()
    await waiting


@scenario
async def test_the_cache_is_bounded_and_keeps_no_failure(answers, estimator):
    with pytest.raises(ZeroDivisionError):
        await answers.get("q", 1, lambda: 1 / 0)
    await answers.get("q", 1, estimator)
    await answers.get("huge", 1, lambda: SimpleNamespace(rows=lambda: range(10**6)))
    await answers.get("q", 1, estimator)
    assert estimator.runs == 2
