"""What the store raises."""

from hubbub.errors import HubbubError


class StoreError(HubbubError):
    """The database is not one that this release can use."""


class StoreUnavailable(StoreError):
    """The database is down, locked or full: the same call may succeed later."""
