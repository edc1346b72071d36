import pytest
from fastapi import Request

from hubbub_store.serving import RateLimiter, Refused, rate_limit


def request(host, forwarded=None):
    headers = [(b"x-forwarded-for", forwarded.encode())] if forwarded else []
    return Request({"type": "http", "client": (host, 1), "headers": headers})


def admitted(limiter, hosts, forwarded=None):
    count = 0
    for host in hosts:
        try:
            limiter.admit(request(host, forwarded))
            count += 1
        except Refused:
            pass
    return count


@pytest.mark.parametrize("per_hour", [1, 7, 600])
def test_an_address_gets_its_allowance_and_earns_it_back(per_hour):
    now = [12345.678]
    limiter = RateLimiter(per_hour, lambda: now[0])
    assert admitted(limiter, ["192.0.2.1"] * 1000) == per_hour
    assert admitted(limiter, ["192.0.2.2"]) == 1
    with pytest.raises(Refused) as caught:
        limiter.admit(request("192.0.2.1"))
    now[0] += int(caught.value.headers["Retry-After"])
    assert admitted(limiter, ["192.0.2.1"] * 2) == 1
    now[0] += 10 * 3600
    assert admitted(limiter, ["192.0.2.1"] * 1000) == per_hour


def test_an_ipv6_subscriber_is_one_sender():
    limiter = RateLimiter(2)
    assert admitted(limiter, [f"2001:db8::{n}" for n in range(9)]) == 2
    assert admitted(limiter, ["2001:db8:0:1::1"]) == 1
    assert admitted(limiter, ["192.0.2.1", "::ffff:192.0.2.1", "192.0.2.1"]) == 2


@pytest.mark.parametrize(
    ("per_hour", "host", "expected"),
    [
        (None, "127.0.0.1", 700),
        (None, "192.0.2.1", 600),
        (5, "127.0.0.1", 5),
        (0, "192.0.2.1", 700),
    ],
)
def test_only_the_default_spares_loopback(per_hour, host, expected):
    assert admitted(RateLimiter(per_hour, lambda: 0.0), [host] * 700) == expected


def test_addresses_are_forgotten_when_quiet_or_too_many(monkeypatch):
    monkeypatch.setattr(rate_limit, "MAX_ADDRESSES", 50)
    now = [0.0]
    limiter = RateLimiter(1, lambda: now[0])
    admitted(limiter, [f"192.0.2.{n}" for n in range(200)])
    assert len(limiter._whole_at) == 50
    now[0] = 3601.0
    admitted(limiter, ["192.0.2.250"])
    assert len(limiter._whole_at) == 1


def test_a_proxy_that_nobody_named_is_pointed_out_once_without_an_address(caplog):
    admitted(RateLimiter(1), ["10.0.0.9"] * 5, forwarded="192.0.2.1")
    [message] = caplog.messages
    assert "--trusted-proxies" in message
    assert "10.0" not in message and "192.0" not in message
