"""Checks what a developer passes to ``Client``, so that a mistake shows on the first run."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

import platformdirs

from hubbub.client.days import SECONDS_PER_DAY
from hubbub.epsilon import to_units
from hubbub.errors import HubbubError
from hubbub.plan import Plan
from hubbub.schema import suggest


def default_state_dir(plan_name: str) -> Path:
    """A folder for this plan, where the platform keeps an application's state."""
    readable = re.sub(r"[^a-z0-9]+", "-", plan_name.lower())[:40]
    unique = hashlib.sha256(plan_name.encode()).hexdigest()[:8]
    return platformdirs.user_state_path("hubbub", False) / f"{readable}-{unique}"


def server_urls(plan: Plan, url: str, shuffler_url: str | None) -> dict[bool, str]:
    """Where reports go, by whether they are shuffled."""
    routes = {metric.shuffled for metric in plan.metrics.values()}
    if True in routes:
        from hubbub.sealing import require_sealing

        require_sealing()
        if False in routes and shuffler_url is None:
            raise HubbubError("only some metrics are shuffled; pass shuffler_url as well as url")
    return {False: base_url("url", url), True: base_url("shuffler_url", shuffler_url or url)}


def base_url(name: str, url: str) -> str:
    try:
        parts = urlsplit(str(url))
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    # Credentials or a query could tell one device from another.
    if not usable or parts.username or parts.query or parts.fragment:
        raise HubbubError(
            f"{name} must look like https://telemetry.example.com, with no user or query"
        )
    return parts.geturl().rstrip("/")


def checked_segment(plan: Plan, segment: Mapping[str, str]) -> dict[str, str]:
    for name in segment:
        if name not in plan.segments:
            raise HubbubError(f'the plan has no segment "{name}"; {suggest(name, plan.segments)}')
    return {name: str(value) for name, value in segment.items()}


def checked_consent(consent: object) -> bool:
    # The text "false" is true to Python, and must not count as a yes.
    if not isinstance(consent, bool):
        raise HubbubError("consent must be True or False")
    return consent


def checked_timeout(timeout: float) -> float:
    if not isinstance(timeout, int | float) or not timeout >= 0:
        raise HubbubError("timeout must be a number of seconds, 0 or more")
    return min(timeout, SECONDS_PER_DAY)


def tier_units(plan: Plan, category: str, daily_epsilon: float | None) -> int | None:
    if category not in plan.categories:
        raise HubbubError(
            f'the plan has no category "{category}"; {suggest(category, plan.categories)}'
        )
    if daily_epsilon is None:
        return None
    offered = plan.categories[category].daily_epsilons
    if daily_epsilon not in offered:
        choices = ", ".join(f"{epsilon:g}" for epsilon in offered)
        raise HubbubError(f'category "{category}" has no such tier; use one of: {choices}')
    return to_units(float(daily_epsilon))
