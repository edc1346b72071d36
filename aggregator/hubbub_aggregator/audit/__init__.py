"""Checks a plan's randomizers against the epsilon that devices charge for them."""

from hubbub_aggregator.audit.findings import FALSE_ALARM_RATE, Finding, audit, audit_plan

__all__ = ["FALSE_ALARM_RATE", "Finding", "audit", "audit_plan"]
