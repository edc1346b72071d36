"""What every Hubbub service needs around its routes."""

from hubbub_store.serving.app import service_app
from hubbub_store.serving.bodies import BodyBudget, json_body_schema, parse, read_body
from hubbub_store.serving.clock import Clock, utc_today
from hubbub_store.serving.group_commit import GroupCommit
from hubbub_store.serving.jobs import Job
from hubbub_store.serving.rate_limit import RateLimiter
from hubbub_store.serving.refusals import Refused, overloaded, refusal_responses
from hubbub_store.serving.server import is_loopback, running, serve
from hubbub_store.serving.shortcut import shortcut
from hubbub_store.serving.tokens import has_token

__all__ = [
    "BodyBudget",
    "Clock",
    "GroupCommit",
    "Job",
    "RateLimiter",
    "Refused",
    "has_token",
    "is_loopback",
    "json_body_schema",
    "overloaded",
    "parse",
    "read_body",
    "refusal_responses",
    "running",
    "serve",
    "service_app",
    "shortcut",
    "utc_today",
]
