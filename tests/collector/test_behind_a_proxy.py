import httpx
import pytest

from hubbub.entropy import Entropy
from hubbub_collector import CollectorSettings, create_app
from hubbub_store import Database
from hubbub_store.serving import running, utc_today
from tests.support.servers import envelope_of, randomized
from tests.support.service_plan import NOON, write_plan


@pytest.mark.parametrize(
    ("trusted", "headers", "statuses"),
    [
        # The test's own connections play the proxy; these addresses are only text in a header.
        ("127.0.0.0/8", ["192.0.2.1"] * 3 + ["192.0.2.2"], [200, 200, 429, 200]),
        # What a sender wrote in front of the address that the proxy added gains it nothing.
        ("127.0.0.1", [f"198.51.100.{n}, 192.0.2.1" for n in range(3)], [200, 200, 429]),
        # Nor does the header count when it comes from anyone but the proxy.
        ("10.0.0.1", [f"192.0.2.{n}" for n in range(3)], [200, 200, 429]),
    ],
)
def test_the_limit_follows_the_address_that_the_proxy_saw(tmp_path, trusted, headers, statuses):
    plan = write_plan(tmp_path)
    fruit = plan.metrics["fruit"]
    settings = CollectorSettings(relay_token="relay", rate_limit=2)
    with (
        Database.open(tmp_path / "hubbub.db") as database,
        running(
            create_app(plan, database, settings, lambda: NOON), trusted_proxies=[trusted]
        ) as url,
        httpx.Client(base_url=url, trust_env=False) as http,
    ):

        def post(forwarded, **more):
            payload = randomized(fruit, ["fig"], Entropy.stream(0)).tobytes()
            body = envelope_of(fruit, payload, utc_today(lambda: NOON)).to_json()
            return http.post(
                "/v1/reports", content=body, headers={"X-Forwarded-For": forwarded, **more}
            )

        assert [post(forwarded).status_code for forwarded in headers] == statuses
        assert 1700 < int(post(headers[0]).headers["Retry-After"]) <= 1800
        assert post(headers[0], Authorization="Bearer relay").status_code == 200
        assert post(headers[0], Authorization="Bearer guess").status_code == 429
    assert b"192.0.2" not in (tmp_path / "hubbub.db").read_bytes()
