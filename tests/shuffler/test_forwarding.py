"""A batch stays until the next hop has really taken it."""

from fastapi import Response

from hubbub.sealing import PartAcknowledgement
from hubbub.testing import ManualClock
from hubbub.wire import Refusal, new_id
from hubbub_store.mixing.fates import Fate
from tests.support.servers import scraped, wait_until
from tests.support.shuffling import run_shuffler


def refusal(status):
    return Response(Refusal(reason="no", detail="Not now.").to_json(), status)


ANOTHERS = PartAcknowledgement(id=new_id(), status="accepted", unreadable=0)
NOT_TAKEN = [
    Response("<html>Log in</html>"),
    Response(ANOTHERS.to_json()),
    Response(status_code=502),
    *map(refusal, (401, 422, 503)),
]


def test_every_retry_has_the_same_bytes_until_a_real_acknowledgement(shuffler, next_hop, caplog):
    answers = iter(NOT_TAKEN)
    next_hop.answer = lambda part: next(answers, None)
    shuffler.upload(range(10))
    shuffler.wait_for(Fate.FORWARDED, 10)
    assert len(next_hop.requests) == len(NOT_TAKEN) + 1
    assert len({body for _, body in next_hop.requests}) == 1
    assert next_hop.requests[0][0]["authorization"] == "Bearer onward"
    assert "Not now." in caplog.text


def test_a_restart_keeps_the_batchs_id_and_order(plan, tmp_path, next_hop, database_url):
    next_hop.answer = lambda part: refusal(503)
    arguments = plan, tmp_path, next_hop.url, "onward", ManualClock()
    with run_shuffler(*arguments, database_url=database_url) as shuffler:
        shuffler.upload(range(10))
        wait_until(lambda: next_hop.requests)
    next_hop.answer = lambda part: None
    with run_shuffler(*arguments, database_url=database_url) as shuffler:
        shuffler.wait_for(Fate.FORWARDED, 10)
        assert shuffler.census().outgoing == 0
    assert len(next_hop.requests) > len({body for _, body in next_hop.requests}) == 1


def test_a_refused_batch_holds_up_no_other_and_is_counted_when_its_day_closes(shuffler, next_hop):
    next_hop.answer = lambda part: part.labels.segment["locale"] == "fr" and refusal(422)
    shuffler.upload(range(11), locale="fr")
    wait_until(lambda: next_hop.requests)
    shuffler.upload(range(10), locale="en")
    shuffler.wait_for(Fate.FORWARDED, 10)
    assert shuffler.census().outgoing == 11
    shuffler.clock.advance(days=8)
    shuffler.wait_for(Fate.REFUSED, 11)
    page = shuffler.http.get(shuffler.url + "/metrics")
    assert scraped(page, 'hubbub_shuffler_reports_total{outcome="refused"}') == 11
    assert scraped(page, "hubbub_shuffler_outgoing_reports") == 0
