"""A classifier and a regressor on the network core, for scikit-learn's pipelines, searches and cross-validation.

The parameters that they share with `MLPClassifier` and `MLPRegressor` have the same names.
"""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from tdgammon.errors import DataError, check_choice, check_real, check_whole, needs_extra
from tdgammon.supervised import MAX_EPOCHS, Model
from tdgammon.vectors import Array

with needs_extra("each estimator", "scikit-learn"):
    from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.model_selection import train_test_split
    from sklearn.utils import check_random_state
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data

ACTIVATIONS = {"relu": "relu", "tanh": "tanh", "sigmoid": "sigmoid", "logistic": "sigmoid", "identity": "linear"}
# A network that starts with small weights overfits small tables less.
_FIRST_WEIGHTS = 0.5


class _NetworkEstimator(BaseEstimator):
    def __init__(
        self,
        hidden_layer_sizes: int | Sequence[int] = (100,),
        activation: str = "relu",
        *,
        solver: str = "adam",
        learning_rate_init: float = 0.002,
        momentum: float = 0.9,
        weight_decay: float = 0.003,
        batch_size: int | None = 32,
        max_iter: int = 500,
        tol: float = 1e-3,
        n_iter_no_change: int = 10,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.hidden_layer_sizes, self.activation = hidden_layer_sizes, activation
        self.solver, self.learning_rate_init, self.momentum = solver, learning_rate_init, momentum
        self.weight_decay, self.batch_size = weight_decay, batch_size
        self.max_iter, self.tol, self.n_iter_no_change = max_iter, tol, n_iter_no_change
        self.early_stopping, self.validation_fraction = early_stopping, validation_fraction
        self.random_state = random_state

    def _learn(self, inputs: Array, targets: Array, output: str, loss: str, classes: Array | None = None) -> None:
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        hidden = list(np.atleast_1d(np.array(self.hidden_layer_sizes, object)))
        unit = ACTIVATIONS[check_choice("activation", self.activation, ACTIVATIONS)]
        is_adam = check_choice("solver", self.solver, ("adam", "sgd")) == "adam"
        sizes, units = [inputs.shape[1], *hidden, targets.shape[1]], [unit] * len(hidden) + [output]
        model, validation = Model(sizes, units, seed, _FIRST_WEIGHTS), None
        if self.early_stopping:
            share = check_real("validation_fraction", self.validation_fraction, 1e-6, 0.99)
            parts = train_test_split(inputs, targets, test_size=share, stratify=classes, random_state=seed)
            (inputs, targets), validation = parts[::2], (parts[1], parts[3])
        history = model.fit(
            inputs,
            targets,
            rate=check_real("learning_rate_init", self.learning_rate_init, 1e-12, 1e6),
            epochs=check_whole("max_iter", self.max_iter, 1, MAX_EPOCHS),
            batch=None if self.batch_size is None else check_whole("batch_size", self.batch_size, 1, 2**62),
            momentum=0 if is_adam else self.momentum,
            adam=is_adam,
            weight_decay=self.weight_decay,
            loss=loss,
            validation=validation,
            patience=check_whole("n_iter_no_change", self.n_iter_no_change, 1, MAX_EPOCHS),
            least_gain=check_real("tol", self.tol, 0, np.inf),
        )
        if history.outcome == "limit":
            advice = "raise max_iter, or scale the inputs if you have not"
            warnings.warn(f"the loss was still falling after {self.max_iter} epochs: {advice}", ConvergenceWarning, 3)
        self.model_, self.history_, self.n_iter_ = model, history, len(history.losses)
        self.loss_curve_, self.validation_curve_ = history.losses, history.validation_losses

    def _outputs(self, inputs: ArrayLike) -> Array:
        check_is_fitted(self, "model_")
        return self.model_.predict(validate_data(self, inputs, reset=False, dtype=np.float32))


class NetworkClassifier(ClassifierMixin, _NetworkEstimator):
    """A softmax output for each class, trained on the cross-entropy. Labels may be of any kind. Scale the inputs first.

    `solver` is "adam", or "sgd" with `momentum`. Training stops once the loss has fallen by less than `tol` for
    `n_iter_no_change` epochs. With `early_stopping` that is the loss on a held-out `validation_fraction` of the rows.
    After `fit`, `model_` is the network and `history_` its training. Both draw themselves in a notebook.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        inputs, labels = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(labels)
        classes, numbers = np.unique(labels, return_inverse=True)
        if len(classes) < 2:
            raise DataError(f"there is only one class, {classes[0]}, so there is nothing to tell apart")
        self._learn(inputs, numbers[:, None] == np.arange(len(classes)), "softmax", "cross_entropy", numbers)
        self.classes_ = classes
        return self

    def predict_proba(self, X: ArrayLike) -> Array:
        """For each row, the chance of each of `classes_`."""
        return self._outputs(X)

    def predict(self, X: ArrayLike) -> Array:
        best = self._outputs(X).argmax(axis=1)
        return self.classes_[best]


class NetworkRegressor(MultiOutputMixin, RegressorMixin, _NetworkEstimator):
    """Linear outputs, trained on the squared error. It takes the parameters of `NetworkClassifier`.

    It standardises the targets itself, so `tol` and the loss curves are in units of their variance.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        inputs, amounts = validate_data(self, X, y, dtype=np.float32, multi_output=True, y_numeric=True)
        if amounts.dtype.kind not in "biuf":
            raise DataError("the targets are not numbers: for classes, use NetworkClassifier")
        amounts = amounts.astype(float)
        self.target_mean_, self.target_spread_ = amounts.mean(axis=0), amounts.std(axis=0)
        standard = (amounts - self.target_mean_) / np.where(self.target_spread_ > 0, self.target_spread_, 1)
        self._learn(inputs, standard.reshape(len(inputs), -1), "linear", "squared")
        return self

    def predict(self, X: ArrayLike) -> Any:
        outputs = self._outputs(X)
        return outputs.reshape(-1, *np.shape(self.target_mean_)) * self.target_spread_ + self.target_mean_
