"""How often each bit is set among many bit vectors, without unpacking every one of them."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from hubbub.randomizers import Reports
from hubbub.randomizers.bits import Bits, RowRandomizer
from hubbub_aggregator.counters import Counters
from hubbub_aggregator.decoders.base import Decoder

RowRandomizerT = TypeVar("RowRandomizerT", bound=RowRandomizer)

# Bytes of reports handled at once: they and their sums stay in the processor's cache.
_BLOCK_BYTES = 1 << 19
_DEEPEST = 255


class RowDecoder(Decoder[RowRandomizerT]):
    """Keeps, for each row, how often each bit was set, and then how many reports the row got."""

    def fold(self, reports: Reports) -> Counters:
        randomizer = self.randomizer
        rows, _ = randomizer.unpack(reports)
        order = np.argsort(rows.astype(np.min_scalar_type(randomizer.rows - 1)), kind="stable")
        sizes = np.bincount(rows, minlength=randomizer.rows)
        used = np.flatnonzero(sizes)
        sums = count_bits(reports, order, sizes[used])
        # The row number's two bytes come first. Their last place is reused for the row's size.
        sums[:, 15] = sizes[used]
        values = np.roll(sums[:, 15 : 16 + randomizer.length], -1, axis=1)
        return Counters.of_rows(used, values, randomizer.rows, len(reports))


def count_bits(vectors: Bits, order: NDArray[np.intp], sizes: NDArray[np.intp]) -> NDArray[Any]:
    """The bit counts of groups of vectors. `order` lists the first group's, then the second's."""
    width = vectors.shape[1]
    sums = np.zeros((len(sizes), 8 * width), np.min_scalar_type(-int(sizes.max(initial=0)) - 1))
    starts = np.cumsum(sizes) - sizes
    # Groups of like size share a block, so that little of it is padding.
    by_size = np.argsort(-sizes, kind="stable")
    per_block = max(_DEEPEST, _BLOCK_BYTES // width)
    first = 0
    while first < len(sizes) and sizes[by_size[first]]:
        deepest = int(sizes[by_size[first]])
        groups = by_size[first : first + max(1, per_block // deepest)]
        first += len(groups)
        for top in range(0, deepest, per_block):
            depths = np.arange(top, min(deepest, top + per_block))[:, np.newaxis]
            block = vectors.take(order.take(starts[groups] + depths, mode="clip"), axis=0)
            block[depths >= sizes[groups]] = 0
            sums[groups] += _column_sums(block.reshape(len(block), -1)).reshape(len(groups), -1)
    return sums


def _column_sums(block: Bits) -> NDArray[Any]:
    """Adds rows three at a time, as a full adder does, keeping each binary digit apart."""
    total = np.zeros(8 * block.shape[1], np.min_scalar_type(-len(block) - 1))
    digit = 0
    while len(block):
        carries = np.empty((len(block) // 2, block.shape[1]), np.uint8)
        carried = 0
        # Few and short rows are quicker to unpack than to add.
        while len(block) > 2 and block.size > 2048:
            third = len(block) // 3
            a, b, c = block[:third], block[third : 2 * third], block[2 * third : 3 * third]
            carry = np.bitwise_and(a, b, out=carries[carried : carried + third])
            a ^= b
            np.bitwise_and(a, c, out=b)
            carry |= b
            c ^= a
            block, carried = block[2 * third :], carried + third
        unpacked = np.unpackbits(block, axis=1, bitorder="little")
        total += unpacked.sum(axis=0, dtype=total.dtype) << digit
        block, digit = carries[:carried], digit + 1
    return total
