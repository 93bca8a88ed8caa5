"""SOAP: Adam in the eigenbasis of each weight matrix's gradient covariances (Vyas and others, 2024).

Each side's covariance is measured with the other side whitened, as in the variant called KL-SOAP.
"""

import numpy as np

from tdgammon.jit import kernel
from tdgammon.vectors import Array

MOMENTUM = 0.9
MEMORY = 0.99
COVARIANCE_EVERY = 4
BASIS_EVERY = 40
WARM_UP = 100


@kernel
def _adam(gradient: Array, mean: Array, square: Array, rate: float) -> None:
    """Update the running moments, and turn `gradient` into the step to subtract. All arrays are flat."""
    for index in range(len(gradient)):
        mean[index] += np.float32(1 - MOMENTUM) * (gradient[index] - mean[index])
        square[index] += np.float32(1 - MEMORY) * (gradient[index] * gradient[index] - square[index])
        # A new basis can turn momentum onto an axis that has seen almost no gradient, so the ratio is capped.
        size = max(np.sqrt(square[index]), abs(mean[index])) + np.float32(1e-12)
        gradient[index] = np.float32(rate) * mean[index] / size


def _evening(variances: Array) -> Array:
    """Factors that bring axes of these variances to about the same size."""
    return 1 / np.sqrt(variances / (variances.mean() + np.float32(1e-30)) + np.float32(1e-3))


class Soap:
    """The optimiser of one weight matrix. `state` holds all that it remembers, as named arrays."""

    def __init__(self, matrix: Array, weight_decay: float) -> None:
        self.matrix, self.weight_decay = matrix, weight_decay
        rows, columns = matrix.shape
        self.state: dict[str, Array] = {
            "steps": np.zeros((), np.int64),
            "mean": np.zeros((rows, columns), np.float32),
            "square": np.zeros((rows, columns), np.float32),
            "row_covariance": np.zeros((rows, rows), np.float32),
            "column_covariance": np.zeros((columns, columns), np.float32),
            "row_basis": np.eye(rows, dtype=np.float32),
            "column_basis": np.eye(columns, dtype=np.float32),
        }

    def step(self, gradient: Array, rate: float) -> None:
        """Move the matrix against the gradient."""
        state = self.state
        state["steps"] += 1
        steps = int(state["steps"])
        rate *= min(steps / WARM_UP, 1)
        young = steps < WARM_UP
        if steps % (10 if young else BASIS_EVERY) == 0:
            self._renew_basis()
        rows, columns, square = state["row_basis"], state["column_basis"], state["square"]
        by_rows = rows.T @ gradient
        if young or steps % COVARIANCE_EVERY == 0:
            for name, side in (
                ("row_covariance", gradient @ columns * _evening(square.mean(axis=0))),
                ("column_covariance", by_rows.T * _evening(square.mean(axis=1))),
            ):
                state[name] *= MEMORY**COVARIANCE_EVERY
                state[name] += side @ side.T
        rotated = by_rows @ columns
        unbiased = (1 - MEMORY**steps) ** 0.5 / (1 - MOMENTUM**steps)
        _adam(rotated.ravel(), state["mean"].ravel(), square.ravel(), rate * unbiased)
        self.matrix *= np.float32(1 - rate * self.weight_decay)
        self.matrix -= rows @ rotated @ columns.T

    def _renew_basis(self) -> None:
        """One step of power iteration keeps each axis close to the one whose moments it inherits."""
        state = self.state
        mean = state["row_basis"] @ state["mean"] @ state["column_basis"].T
        for axis, side in enumerate(("row", "column")):
            basis, covariance = state[f"{side}_basis"], state[f"{side}_covariance"]
            # The ridge holds still the axes along which no gradient has come.
            stretched = covariance @ basis + basis * (1e-9 * covariance.trace() + 1e-30)
            order = np.argsort(-np.einsum("ij,ij->j", basis, stretched), kind="stable")
            state["square"][...] = state["square"].take(order, axis)
            basis[...] = np.linalg.qr(stretched[:, order])[0]
        state["mean"][...] = state["row_basis"].T @ mean @ state["column_basis"]
