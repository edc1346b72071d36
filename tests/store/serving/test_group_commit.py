import asyncio
from contextlib import closing

import pytest

from hubbub_store import StoreUnavailable
from hubbub_store.serving import GroupCommit, Refused


def submit_all(commit, items):
    async def run():
        with closing(GroupCommit(commit)) as group:
            futures = [group.submit(item, 1) for item in items]
            return await asyncio.gather(*futures, return_exceptions=True)

    return asyncio.run(run())


def test_items_that_arrive_together_share_a_commit():
    groups = []

    def commit(items):
        groups.append(items)
        return [item * 2 for item in items]

    assert submit_all(commit, [1, 2, 3]) == [2, 4, 6]
    assert groups == [[1, 2, 3]]


def test_one_bad_item_does_not_fail_its_group():
    results = submit_all(lambda items: [12 // item for item in items], [1, 2, 0, 3, 4])
    assert isinstance(results.pop(2), ZeroDivisionError)
    assert results == [12, 6, 4, 3]


def test_an_outage_fails_the_group_in_one_attempt():
    attempts = []

    def commit(items):
        attempts.append(items)
        raise StoreUnavailable("down")

    assert [type(result) for result in submit_all(commit, [1, 2])] == [StoreUnavailable] * 2
    assert len(attempts) == 1


@pytest.mark.parametrize("limit", [{"max_items": 2}, {"max_bytes": 20}])
def test_a_full_queue_refuses_at_once_and_recovers(limit):
    async def run():
        with closing(GroupCommit(list, **limit)) as group:
            abandoned, kept = group.submit("a", 10), group.submit("b", 10)
            with pytest.raises(Refused) as caught:
                group.submit("c", 10)
            assert (caught.value.status, caught.value.headers["Retry-After"]) == (503, "5")
            abandoned.cancel()
            return await kept, await group.submit("c", 10)

    assert asyncio.run(run()) == ("b", "c")
