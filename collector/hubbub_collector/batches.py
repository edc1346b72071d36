"""POST /v1/batches: mixed reports from the last shuffler."""

from fastapi import APIRouter, Request

from hubbub.errors import HubbubError
from hubbub.randomizers import Randomizer
from hubbub.sealing import BATCHES_PATH, BatchPart, Keyring, PartAcknowledgement
from hubbub_collector.collector import Collector
from hubbub_collector.opening import Opener
from hubbub_store.serving import json_body_schema, parse, refusal_responses
from hubbub_store.uploads import Upload


def router(collector: Collector) -> APIRouter:
    routes = APIRouter(tags=["reports"])
    opener = Opener(_keyring(collector), collector.registry)

    async def take(body: bytes, _is_relay: bool) -> PartAcknowledgement:
        part = parse(BatchPart, body)
        labels = part.labels
        key = collector.admission.sketch_key(
            labels.metric, labels.digest, labels.day, labels.segment
        )
        randomizer = collector.admission.definition(key).randomizer
        payload = _well_formed(randomizer, await opener.open(part))
        reports = len(payload) // randomizer.width
        unreadable = part.count - reports
        # An unreadable report hides nobody. A sketch keeps the smallest size that it is told,
        # so once the last part is in, it holds the batch's true size.
        mixed = part.batch_size - part.unreadable_before - unreadable
        answer = PartAcknowledgement(id=part.id, status="accepted", unreadable=unreadable)
        if mixed:
            upload = Upload(bytes.fromhex(part.id), key, reports, payload, mixed)
            answer = answer.model_copy(update={"status": (await collector.accept(upload)).status})
        if answer.status == "accepted":
            opener.unreadable.inc(unreadable)
        return answer

    @routes.post(
        BATCHES_PATH,
        responses=refusal_responses(400, 401, 408, 413, 422, 429, 503),
        openapi_extra=json_body_schema(BatchPart),
    )
    async def post_batch_part(request: Request) -> PartAcknowledgement:
        """Open and store a part of a shuffled batch. It needs the relay token."""
        collector.require_relay(request)
        return await collector.entrance.receive(request, take)

    return routes


def _well_formed(randomizer: Randomizer, opened: list[bytes]) -> bytes:
    if not opened or len(opened[0]) != randomizer.width:
        return b""
    reports = randomizer.split(b"".join(opened))
    return reports[randomizer.well_formed(reports)].tobytes()


def _keyring(collector: Collector) -> Keyring:
    """The collector's keys, or the reason why no shuffled report could ever arrive."""
    plan, settings = collector.plan, collector.settings
    keyring = Keyring.load(settings.keys) if settings.keys else Keyring([])
    if plan.shuffle and any(metric.shuffled for metric in plan.metrics.values()):
        if plan.shuffle.collector_key not in keyring.public_keys:
            raise HubbubError(
                "The plan has shuffled metrics, so --keys must name the keyring that holds "
                "its shuffle.collector_key."
            )
        if not settings.relay_token:
            raise HubbubError(
                "The plan has shuffled metrics, so set HUBBUB_RELAY_TOKEN, and give the same "
                "token to the last shuffler as HUBBUB_FORWARD_TOKEN."
            )
    return keyring
