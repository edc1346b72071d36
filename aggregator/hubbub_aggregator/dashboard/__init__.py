"""The dashboard: static pages, and the few routes that only they use."""

from hubbub_aggregator.dashboard.routes import dashboard_router

__all__ = ["dashboard_router"]
