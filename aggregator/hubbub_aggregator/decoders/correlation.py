"""Circular correlation with a fixed set, by a Fourier transform laid out as a matrix.

One transform of millions of points mostly waits for memory. Transforming a matrix's columns and
then its rows (Bailey's four steps) works in the processor's cache, and is several times faster.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_ROWS = 256


class Correlator:
    """For each shift x below `first`, sums a signal of `period` points over x + `members`."""

    def __init__(
        self, members: NDArray[np.int64], period: int, first: int, dtype: type[np.floating[Any]]
    ) -> None:
        self._period, self._first, self._dtype = period, first, dtype
        columns = _smooth_length((period + first) // _ROWS + 1)
        self._size = _ROWS * columns
        angles = np.outer(np.arange(_ROWS // 2 + 1), np.arange(columns) * (-2 * np.pi / self._size))
        self._twiddles = np.empty(angles.shape, np.result_type(dtype, np.complex64))
        np.cos(angles, out=self._twiddles.real, dtype=dtype)
        np.sin(angles, out=self._twiddles.imag, dtype=dtype)
        indicator = np.zeros(self._size, dtype)
        indicator[members] = self._size**0.5
        self._spectrum = self._transform(indicator).conj()

    def correlate(self, signal: NDArray[Any]) -> NDArray[Any]:
        padded = np.zeros(self._size, self._dtype)
        padded[: self._period] = signal
        padded[self._period : self._period + self._first] = signal[: self._first]
        spectrum = self._transform(padded)
        spectrum *= self._spectrum
        np.fft.ifft(spectrum, norm="ortho", out=spectrum)
        spectrum *= self._twiddles.conj()
        np.fft.irfft(spectrum, axis=0, norm="ortho", out=padded.reshape(_ROWS, -1))
        return padded[: self._first]

    def _transform(self, signal: NDArray[Any]) -> NDArray[Any]:
        # Unscaled, NumPy would work in double precision whatever the input.
        spectrum = np.fft.rfft(signal.reshape(_ROWS, -1), axis=0, norm="ortho")
        spectrum *= self._twiddles
        return np.fft.fft(spectrum, norm="ortho", out=spectrum)


def _smooth_length(least: int) -> int:
    """A length that transforms quickly. scipy.fft has this too, but is slow to import."""
    return min(odd << ((least - 1) // odd).bit_length() for odd in (1, 3, 5, 9, 15, 25, 27))
