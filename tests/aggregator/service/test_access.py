import httpx
import pytest

from hubbub.errors import HubbubError
from hubbub_aggregator.service import AggregatorSettings
from tests.support.servers import run_servers
from tests.support.service_plan import write_plan


def status(servers, path, **options):
    return servers.http.get(servers.aggregator_url + path, **options).status_code


def test_the_read_token_guards_all_but_the_health_checks(tmp_path):
    settings = AggregatorSettings(read_token="s3cret")
    with run_servers(write_plan(tmp_path), tmp_path, aggregator=settings) as servers:
        # A URL that has been answered once takes a shorter way, which must be guarded too.
        bearer = {"Authorization": "Bearer s3cret"}
        assert status(servers, "/v1/metrics/fruit/estimates", headers=bearer) == 200
        for path in (
            "/",
            "/v1/metrics",
            "/v1/metrics/fruit/estimates",
            "/metrics",
            "/openapi.json",
        ):
            assert status(servers, path) == 401
            assert status(servers, path, headers={"Authorization": "Bearer s3cre"}) == 401
        assert status(servers, "/healthz") == status(servers, "/readyz") == 200
        assert status(servers, "/v1/metrics", headers=bearer) == 200
        assert status(servers, "/v1/metrics", auth=httpx.BasicAuth("anyone", "s3cret")) == 200
        challenge = servers.http.get(servers.aggregator_url).headers["WWW-Authenticate"]
        assert challenge.startswith("Basic")


@pytest.mark.parametrize(("public", "expected"), [(False, 403), (True, 200)])
def test_without_a_token_only_a_public_aggregator_answers_a_proxy(tmp_path, public, expected):
    settings = AggregatorSettings(public=public)
    with run_servers(write_plan(tmp_path), tmp_path, aggregator=settings) as servers:
        for host in ("localhost:8001", "[::1]:8001", "127.0.0.1"):
            assert status(servers, "/v1/metrics", headers={"Host": host}) == 200
        for header in ({"Host": "stats.example"}, {"X-Forwarded-For": "192.0.2.1"}):
            assert status(servers, "/v1/metrics", headers=header) == expected


def test_leaving_loopback_takes_a_token_or_a_decision():
    for host in ("0.0.0.0", "::", "", "stats.example"):
        with pytest.raises(HubbubError, match="HUBBUB_READ_TOKEN, or pass --public"):
            AggregatorSettings(read_token="").check_exposure(host)
        AggregatorSettings(read_token="s3cret").check_exposure(host)
        AggregatorSettings(public=True).check_exposure(host)
