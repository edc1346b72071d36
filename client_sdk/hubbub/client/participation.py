"""Which days a device takes part in under long-run caps. No event has a say in it."""

from hubbub.client import ledger
from hubbub.client.events import chance
from hubbub.client.state import Database
from hubbub.plan.category import WINDOW_DAYS


def takes_part(db: Database, account: ledger.Account, today: int, spread_days: int) -> bool:
    """Draw today's answer. The caller records it, so that restarting buys no second draw.

    Spending until a cap is hit would silence a fleet installed on one day all at once. Instead
    a 90-day cap worth k days gives each device its own k random days of every 90, and a lifetime
    cap with k days left gives each day the chance k / ``spread_days``, which fades smoothly.
    """
    if account.daily == 0:
        return False
    needed = ledger.reserved(db, account.category) + account.daily
    rota_share = 1.0
    if account.window_cap is not None:
        days = min(account.window_cap // account.daily, WINDOW_DAYS)
        spent, _ = ledger.window_spent(db, account, today)
        if account.rota[today % WINDOW_DAYS] >= days or spent + needed > account.window_cap:
            return False
        rota_share = days / WINDOW_DAYS
    if account.lifetime_cap is not None:
        spent, _ = ledger.lifetime_spent(db, account)
        days_left = (account.lifetime_cap - spent - needed) // account.daily + 1
        return chance.random() * rota_share < days_left / spread_days
    return True
