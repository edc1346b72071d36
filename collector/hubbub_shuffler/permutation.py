"""The order in which a batch leaves."""

import math
import os
from collections.abc import Iterator

import numpy as np

from hubbub.entropy import Entropy
from hubbub_store.mixing.pools import Pool

# The next hop opens a part in under a second, and a retry repeats no more than that.
PART_REPORTS = 10_000
PART_BYTES = 4 << 20


def permuted_parts(pool: Pool, sealed: bytearray) -> Iterator[bytes]:
    """The pool's reports in an order drawn from the operating system, in parts of even size.

    Random bytes stand in for unreadable reports and for copies. The collector cannot open them,
    and leaves them out of the batch's size.
    """
    one_report = np.dtype((np.void, pool.width))
    # Sorting by content forgets the order of arrival before the new one is drawn.
    reports = np.unique(np.frombuffer(sealed, one_report))
    if missing := pool.reports - len(reports):
        reports = np.append(reports, np.frombuffer(os.urandom(missing * pool.width), one_report))
    per_part = max(1, min(PART_REPORTS, PART_BYTES // pool.width))
    order = Entropy.system().shuffled(len(reports))
    for places in np.array_split(order, math.ceil(len(order) / per_part)):
        yield reports[places].tobytes()
