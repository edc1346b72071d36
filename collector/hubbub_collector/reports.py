"""POST /v1/reports."""

from fastapi import FastAPI, Request, Response

from hubbub.wire import REPORTS_PATH, Acknowledgement, Envelope
from hubbub_collector.collector import Collector
from hubbub_store.serving import Refused, add_shortcut, json_body_schema, parse, refusal_responses
from hubbub_store.serving.entrance import relay_token_required
from hubbub_store.uploads import Upload


def add_route(app: FastAPI, collector: Collector) -> None:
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

    @app.post(
        REPORTS_PATH,
        tags=["reports"],
        response_model=Acknowledgement,
        responses=refusal_responses(400, 401, 403, 408, 413, 422, 429, 503),
        openapi_extra=json_body_schema(Envelope),
    )
    async def post_reports(request: Request) -> Response:
        """Store an envelope. A 200 follows a durable commit; a repeat is counted once."""
        acknowledgement = await collector.entrance.receive(request, take)
        return Response(acknowledgement.to_json(), media_type="application/json")

    add_shortcut(app, REPORTS_PATH, post_reports)
