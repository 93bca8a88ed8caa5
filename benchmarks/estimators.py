"""The estimators beside scikit-learn's, each with its defaults, as Markdown: `python -m benchmarks.estimators`.

Both get standardised inputs, one thread and the same folds: five, three times over. Times are the processor's, for
fitting and scoring one fold. The interval is that of the paired differences, as if the folds were independent.
"""

import time
import warnings
from typing import Any

import numpy as np
from sklearn import datasets
from sklearn.base import clone, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import StandardScaler, scale
from threadpoolctl import threadpool_limits

from tdgammon.estimators import NetworkClassifier, NetworkRegressor

CONTESTS = {
    **{name: (NetworkClassifier(), MLPClassifier()) for name in ("iris", "wine", "digits", "breast_cancer")},
    "diabetes": (NetworkRegressor(), MLPRegressor()),
}


def contest(name: str, rivals: tuple[Any, Any], seed: int = 1) -> np.ndarray:
    """The score and the seconds, indexed by [fold, rival]."""
    x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    # MLPRegressor needs its targets scaled for it.
    folds, y = (RepeatedStratifiedKFold, y) if is_classifier(rivals[0]) else (RepeatedKFold, scale(y))
    clone(rivals[0]).fit(x, y).predict(x)  # Compiles.
    results = np.zeros((15, 2, 2))
    for fold, (train, test) in enumerate(folds(n_splits=5, n_repeats=3, random_state=seed).split(x, y)):
        scaled = StandardScaler().fit(x[train]).transform(x)
        for index, rival in enumerate(rivals):
            model, started = clone(rival).set_params(random_state=fold), time.process_time()
            score = model.fit(scaled[train], y[train]).score(scaled[test], y[test])
            results[fold, index] = score, time.process_time() - started
    return results


def main() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    print("| Data | Score | scikit-learn's | Difference | ms | scikit-learn's | Times as fast |\n|---|" + "--:|" * 6)
    with threadpool_limits(1):
        for name, rivals in CONTESTS.items():
            results = contest(name, rivals)
            (score, seconds), (their_score, their_seconds) = results.mean(axis=0)
            ci95 = 2.145 * np.std(results[:, 0, 0] - results[:, 1, 0], ddof=1) / np.sqrt(len(results))  # Student's t.
            scores = f"{score:.3f} | {their_score:.3f} | {score - their_score:+.3f} ± {ci95:.3f}"
            times = f"{1000 * seconds:.0f} | {1000 * their_seconds:.0f} | {their_seconds / seconds:.1f}"
            print(f"| {name.replace('_', ' ')} | {scores} | {times} |", flush=True)


if __name__ == "__main__":
    main()
