"""POST /v1/sealed from devices, and POST /v1/batches from an earlier shuffler."""

from functools import partial

from fastapi import APIRouter, Request, Response
from prometheus_client import CollectorRegistry

from hubbub.plan import Plan
from hubbub.sealing import (
    BATCHES_PATH,
    SEALED_PATH,
    BatchPart,
    Keyring,
    Labels,
    PartAcknowledgement,
    SealedEnvelope,
)
from hubbub.sealing.messages import LAYER_BYTES
from hubbub.wire import Acknowledgement
from hubbub_collector.admission import check_day, day_too_old
from hubbub_collector.opening import Opener
from hubbub_shuffler.window import Window
from hubbub_store import Database
from hubbub_store.mixing.pools import Arrival, hold
from hubbub_store.serving import (
    GroupCommit,
    Refused,
    json_body_schema,
    parse,
    refusal_responses,
    shortcut,
)
from hubbub_store.serving.entrance import Entrance, relay_token_required
from hubbub_store.uploads import Outcome


class Intake:
    """Takes off this shuffler's layer and holds what is under it. Ids become bare receipts."""

    def __init__(
        self,
        plan: Plan,
        database: Database,
        keyring: Keyring,
        window: Window,
        registry: CollectorRegistry,
    ) -> None:
        self._plan = plan
        self._opener = Opener(keyring, registry)
        self._window = window
        self.commits: GroupCommit[Arrival, Outcome] = GroupCommit(partial(hold, database))

    async def take_envelope(self, body: bytes, is_relay: bool) -> Acknowledgement:
        envelope = parse(SealedEnvelope, body)
        labels = envelope.labels
        if envelope.count > 1 and not is_relay:
            raise relay_token_required()
        if labels.metric not in self._plan.metrics:
            raise Refused(422, "unknown_metric", "The shuffler's plan has no such metric.")
        check_day(self._plan, labels.day, self._window.today())
        if self._window.is_closed_to_devices(labels.day):
            raise day_too_old(self._plan)
        if len(labels.keys) == 1:
            raise Refused(422, "malformed_reports", "There is no layer for a shuffler.")
        arrival = await self._peel(envelope)
        if not arrival.reports:
            raise Refused(422, "unreadable", "Nothing opens with this key under these labels.")
        return await self._hold(arrival, unreadable=envelope.count - arrival.reports)

    async def take_part(self, body: bytes, _is_relay: bool) -> PartAcknowledgement:
        part = parse(BatchPart, body)
        check_day(self._plan, part.labels.day, self._window.today())
        if len(part.labels.keys) == 1:
            # Only the collector's layer is left: these apps' plan does not list this shuffler.
            arrival = _arrival(part, part.labels, part.width, part.sealed)
        else:
            arrival = await self._peel(part)
        # Unreadable reports keep their places, so one of them cannot leave a batch too small.
        placed = arrival._replace(reports=part.count, batch=part.batch, batch_size=part.batch_size)
        answer = await self._hold(placed, unreadable=part.count - arrival.reports)
        return PartAcknowledgement(id=part.id, status=answer.status, unreadable=0)

    async def _peel(self, envelope: SealedEnvelope) -> Arrival:
        opened = b"".join(await self._opener.open(envelope))
        return _arrival(envelope, envelope.labels.peeled(), envelope.width - LAYER_BYTES, opened)

    async def _hold(self, arrival: Arrival, unreadable: int) -> Acknowledgement:
        outcome = await self.commits.submit(arrival, len(arrival.sealed))
        if outcome is Outcome.DAY_CLOSED:
            raise day_too_old(self._plan)
        if outcome is Outcome.REPEATED:
            return Acknowledgement(id=arrival.receipt.hex(), status="repeated")
        self._opener.unreadable.inc(unreadable)
        return Acknowledgement(id=arrival.receipt.hex(), status="accepted")


def _arrival(envelope: SealedEnvelope, onward: Labels, width: int, sealed: bytes) -> Arrival:
    receipt, labels = bytes.fromhex(envelope.id), onward.canonical().decode()
    return Arrival(receipt, onward.day, labels, width, len(sealed) // width, sealed)


def router(intake: Intake, entrance: Entrance) -> APIRouter:
    routes = APIRouter(tags=["reports"])
    refusals = refusal_responses(400, 401, 408, 413, 422, 429, 503)

    @routes.post(
        SEALED_PATH,
        response_model=Acknowledgement,
        responses=refusals,
        openapi_extra=json_body_schema(SealedEnvelope),
    )
    @shortcut
    async def post_sealed(request: Request) -> Response:
        """Hold a sealed report. A 200 follows a durable commit; a repeat is held once."""
        acknowledgement = await entrance.receive(request, intake.take_envelope)
        return Response(acknowledgement.to_json(), media_type="application/json")

    @routes.post(BATCHES_PATH, responses=refusals, openapi_extra=json_body_schema(BatchPart))
    async def post_batch_part(request: Request) -> PartAcknowledgement:
        """Hold a part of an earlier shuffler's batch. It needs the relay token."""
        if not entrance.is_relay(request):
            raise relay_token_required()
        return await entrance.receive(request, intake.take_part)

    return routes
