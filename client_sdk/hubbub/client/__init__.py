"""The device's side: slots, ledger, outbox and upload, behind one ``Client``."""

from hubbub.client.client import Client, Diagnostics
from hubbub.client.ledger import Budget, Spending
from hubbub.client.outbox import Sent

__all__ = ["Budget", "Client", "Diagnostics", "Sent", "Spending"]
