"""The predictions of scikit-learn's random forest, without the cost of an estimator for each tree.

On a small table, cloning and checking 500 estimators takes far longer than growing their trees. So
this calls scikit-learn's tree builder itself. That is not public, so `is_exact` tries it first.
"""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.tree import _criterion, _splitter, _tree
from sklearn.utils.class_weight import compute_sample_weight

from spherekernels.base.arrays import Array, Matrix

_LARGEST = np.iinfo(np.int32).max


def votes(forest: Any, X: Matrix, y: Array, rows: Matrix) -> Array:
    """Fit the forest on X and y, and return for each row the classes' shares, or a number."""
    (count, columns), tried, chances = X.shape, forest.max_features, None
    if is_classifier(forest):
        names, codes = np.unique(y, return_inverse=True)
        if forest.class_weight is not None:
            weights = compute_sample_weight(forest.class_weight, y)
            chances = weights / weights.sum()
        outputs, y, tried = np.array([len(names)], np.intp), codes, int(np.sqrt(columns))
        criterion = _criterion.Gini(1, outputs)
    else:
        outputs, criterion = np.ones(1, np.intp), _criterion.MSE(1, count)
    if sparse.issparse(X):
        X, kind = X.astype(np.float32).tocsc(), _splitter.BestSparseSplitter
    else:
        X, kind = np.asfortranarray(X, np.float32), _splitter.BestSplitter
    rng, y, rows = np.random.RandomState(), y.astype(float)[:, None], rows.astype(np.float32)
    splitter = kind(criterion, tried, 1, 0.0, rng, None)
    builder = _tree.DepthFirstTreeBuilder(splitter, 2, 1, 0.0, _LARGEST, 0.0)
    total = np.zeros((rows.shape[0], outputs[0]))
    rng.seed(forest.random_state)
    for seed in rng.randint(_LARGEST, size=forest.n_estimators):
        rng.seed(seed)
        drawn = rng.choice(count, forest.max_samples or count, p=chances)
        rng.seed(seed)
        tree = _tree.Tree(columns, outputs, 1)
        builder.build(tree, X, y, np.bincount(drawn, minlength=count).astype(float))
        total += tree.predict(rows)
    return total / forest.n_estimators


def is_exact(forest: Any, X: Matrix, y: Array) -> bool:
    """Whether `votes` agrees with the first trees of this release's own forest, on these rows."""
    few = clone(forest).set_params(n_estimators=3).fit(X, y)
    expected = few.predict_proba(X) if is_classifier(few) else few.predict(X)[:, None]
    try:
        return np.array_equal(votes(few, X, y, X), expected)
    except (AttributeError, TypeError, ValueError):
        return False
