"""A running mean with its 95% interval, which is withheld where it could not be trusted."""

import math

import numpy as np
from numpy.typing import ArrayLike

# Fewer samples than this say too little about their own spread.
LEAST_SAMPLES = 10
# Student's 97.5% point as a series in 1 / degrees of freedom.
_T_SERIES = (1.959964, 2.372272, 2.822499, 2.555850, 1.589534)
# For 1 to 3 degrees of freedom, where the series falls short.
_FIRST_T = (12.706205, 4.302653, 3.182446)
# Skewed samples need a wider interval, by this times skewness² / count standard errors.
_SKEW_ALLOWANCE = 3.0
# What has not happened in n tries has a chance below this / n, 19 times in 20.
_UNSEEN = -math.log(0.05)


def _student(freedom: int) -> float:
    if freedom <= len(_FIRST_T):
        return _FIRST_T[freedom - 1]
    return sum(term / freedom**power for power, term in enumerate(_T_SERIES))


def normal_ci95(samples: ArrayLike) -> float | None:
    """Half the width of Student's interval for a few samples that are near normal, such as runs' scores."""
    values = np.asarray(samples, np.float64)
    return _student(len(values) - 1) * float(values.std(ddof=1)) / math.sqrt(len(values)) if len(values) > 1 else None


class Mean:
    """Samples must be independent, so add paired games as one sample.

    `bounds` are the least and the most that a sample can be. They give an interval to samples that are all alike.
    """

    def __init__(self, bounds: tuple[float, float] | None = None) -> None:
        self.bounds, self.count = bounds, 0
        # Sums of powers 1 to 3, about the first sample so that a large mean does not drown a small spread.
        self._origin, self._sums = 0.0, np.zeros(3)

    def add(self, samples: ArrayLike) -> None:
        values = np.asarray(samples, np.float64).ravel()
        if values.size and not self.count:
            self._origin = float(values[0])
        offsets = values - self._origin
        squares = offsets * offsets
        self._sums += offsets.sum(), squares.sum(), (squares * offsets).sum()
        self.count += values.size

    @property
    def value(self) -> float:
        return (self._origin * self.count + float(self._sums[0])) / self.count

    @property
    def ci95(self) -> float | None:
        """Half the width of Student's interval, widened for skew. None for few samples, or unbounded ones all alike."""
        if self.count < LEAST_SAMPLES:
            return None
        first, second, third = (self._sums / self.count).tolist()
        variance = second - first**2
        if variance <= 0:
            return self.bounds and _UNSEEN / self.count * max(abs(end - self.value) for end in self.bounds)
        skewness = (third - 3 * first * second + 2 * first**3) / variance**1.5
        student = _student(self.count - 1)
        return (student + _SKEW_ALLOWANCE * skewness**2 / self.count) * math.sqrt(variance / (self.count - 1))
