"""Schemathesis generates valid and invalid requests from each service's own OpenAPI document."""

import os

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.support.servers import run_servers
from tests.support.service_plan import NOON, write_plan

CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]
EXAMPLES = int(os.environ.get("HUBBUB_FUZZ_EXAMPLES", 12))


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("openapi")
    with run_servers(write_plan(folder), folder, clock=lambda: NOON) as running:
        for metric, value in (("fruit", "fig"), ("query", "news"), ("steps", 6000)):
            running.upload(metric, [value] * 500)
        running.settle()
        yield running


@pytest.mark.parametrize("service", ["collector", "aggregator"])
def test_no_request_gets_a_5xx_or_an_undocumented_answer(servers, service, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    url = getattr(servers, f"{service}_url")
    schema = schemathesis.openapi.from_dict(servers.http.get(f"{url}/openapi.json").json())
    statuses = set()
    for found in schema.get_all_operations():
        operation = found.ok()
        cases = st.one_of(operation.as_strategy(generation_mode=mode) for mode in GenerationMode)

        @settings(
            max_examples=EXAMPLES,
            derandomize=True,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(case=cases, name=st.sampled_from([*servers.plan.metrics, None]))
        def probe(case, name):
            # Left to chance, every request would end at "no such metric".
            if name and "name" in (case.path_parameters or {}):
                case.path_parameters["name"] = name
            token = {"Authorization": f"Bearer {servers.relay_token}"}
            response = case.call(base_url=url, headers=token, proxies={"no_proxy": "*"})
            statuses.add(response.status_code)
            # uvicorn itself refuses a URL of over 64 KiB.
            if len(response.request.url) < 1 << 16:
                case.validate_response(response, checks=CHECKS)

        probe()
    assert statuses >= {200, 422}
