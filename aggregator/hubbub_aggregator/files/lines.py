"""Writes and reads runs of lines that differ only in id and reports, as one array of bytes."""

import binascii
from dataclasses import dataclass

import numpy as np
import pybase64
from numpy.typing import NDArray

from hubbub.wire import Envelope

Bytes = NDArray[np.uint8]

ID_BYTES = 16


@dataclass(frozen=True)
class Template:
    """One envelope's line, and where its id and its reports lie in it."""

    line: Bytes
    id_columns: slice
    # Without the padding, which is the same in every line.
    report_columns: slice
    payload_bytes: int

    @classmethod
    def of(cls, line: bytes, envelope: Envelope) -> "Template | None":
        """None where the line spells them in another way, or leaves their place in doubt."""
        columns = []
        for spelling in (envelope.id.encode(), pybase64.b64encode(envelope.reports)):
            quoted = b'"%b"' % spelling
            if line.count(quoted) != 1:
                return None
            start = line.index(quoted) + 1
            columns.append(slice(start, start + len(spelling.rstrip(b"="))))
        return cls(np.frombuffer(line, np.uint8), columns[0], columns[1], len(envelope.reports))

    def fill(self, ids: Bytes, payloads: Bytes) -> Bytes:
        """A line for each row of `ids` and `payloads`."""
        # Base64 takes three bytes at a time, so padded payloads can be encoded in one call.
        padded = np.zeros((len(ids), -(-self.payload_bytes // 3) * 3), np.uint8)
        padded[:, : self.payload_bytes] = payloads
        lines = np.tile(self.line, (len(ids), 1))
        for columns, text in (
            (self.id_columns, binascii.hexlify(ids.data)),
            (self.report_columns, pybase64.b64encode(padded.data)),
        ):
            lines[:, columns] = _matrix(text, len(ids))[:, : columns.stop - columns.start]
        return lines

    def read(self, block: bytes) -> tuple[Bytes, Bytes] | None:
        """The ids and payloads of a block of lines, or None unless all of them fit."""
        if len(block) % len(self.line):
            return None
        lines = _matrix(block, len(block) // len(self.line))
        fixed = np.full(len(self.line), 0xFF, np.uint8)
        fixed[self.id_columns] = fixed[self.report_columns] = 0
        differences = lines ^ self.line
        differences &= fixed
        digits = lines[:, self.id_columns].tobytes()
        if differences.max() or digits != digits.lower():
            return None
        text = lines[:, self.report_columns]
        padded = np.full((len(lines), -(-text.shape[1] // 4) * 4), ord("A"), np.uint8)
        padded[:, : text.shape[1]] = text
        try:
            ids = binascii.unhexlify(digits)
            payloads = pybase64.b64decode(padded.data, validate=True)
        except binascii.Error:
            return None
        if 4 * len(payloads) != 3 * padded.size:
            return None
        return _matrix(ids, len(lines)), _matrix(payloads, len(lines))[:, : self.payload_bytes]


def _matrix(content: bytes, rows: int) -> Bytes:
    return np.frombuffer(content, np.uint8).reshape(rows, -1)
