"""POST /v1/reports."""

from fastapi import APIRouter, Request, Response

from hubbub.wire import REPORTS_PATH, Acknowledgement, Envelope
from hubbub_collector.collector import Collector
from hubbub_store.serving import Refused, json_body_schema, parse, refusal_responses, shortcut
from hubbub_store.serving.entrance import relay_token_required
from hubbub_store.uploads import Upload


def router(collector: Collector) -> APIRouter:
    routes = APIRouter(tags=["reports"])

    async def take(body: bytes, is_relay: bool) -> Acknowledgement:
        envelope = parse(Envelope, body)
        admission = collector.admission
        key = admission.sketch_key(envelope.metric, envelope.digest, envelope.day, envelope.segment)
        if collector.plan.metrics[key.metric].shuffled:
            detail = f"{key.metric} is shuffled: its reports go to the shuffler, sealed."
            raise Refused(403, "shuffled_metric", detail)
        reports = admission.count_reports(key, envelope.reports)
        if reports > 1 and not is_relay:
            raise relay_token_required()
        upload = Upload(bytes.fromhex(envelope.id), key, reports, envelope.reports)
        return await collector.accept(upload)

    @routes.post(
        REPORTS_PATH,
        response_model=Acknowledgement,
        responses=refusal_responses(400, 401, 403, 408, 413, 422, 429, 503),
        openapi_extra=json_body_schema(Envelope),
    )
    @shortcut
    async def post_reports(request: Request) -> Response:
        """Store an envelope. A 200 follows a durable commit; a repeat is counted once."""
        acknowledgement = await collector.entrance.receive(request, take)
        return Response(acknowledgement.to_json(), media_type="application/json")

    return routes
