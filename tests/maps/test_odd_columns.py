"""A few columns that are no part of a composition are found, and nothing else is."""

import numpy as np
import pytest
from scipy import sparse
from sklearn import datasets

from spherekernels.maps.odd_columns import odd_columns


def counts(rng, rows=60, columns=80, dominant=0.0, evenness=2.0):
    sizes = rng.lognormal(0, evenness, columns) * rng.lognormal(0, 1, (rows, columns))
    shares = (1 - dominant) * sizes / sizes.sum(axis=1, keepdims=True)
    shares[:, 0] += dominant
    return rng.multinomial(rng.integers(500, 20_000, rows), shares).astype(float)


def closed(X):
    return X / X.sum(axis=1, keepdims=True)


RNG = np.random.default_rng(0)
COUNTS = counts(RNG)
AGE, BMI = RNG.integers(20, 80, 60), RNG.normal(25, 3, 60).round(1)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("X", "more"),
    [
        (COUNTS, [np.r_[-1, AGE[1:]]]),
        (COUNTS, [(BMI - 25) / 3]),
        (COUNTS, [np.r_[np.nan, BMI[1:]]]),
        (COUNTS, [COUNTS.sum(axis=1)]),
        (closed(COUNTS), [COUNTS.sum(axis=1)]),
        (closed(COUNTS), [AGE, BMI, AGE % 2]),
        (0.9 * closed(COUNTS), [BMI]),
        ((100 * closed(COUNTS)).round(2), [BMI]),
        (RNG.multinomial(1234, closed(COUNTS)), [AGE]),
    ],
)
def test_columns_beside_a_composition_are_found(X, more, form):
    found = odd_columns(form(np.column_stack([X, *more])))
    assert found.tolist() == list(range(80, 80 + len(more)))


def test_no_part_of_a_simulated_composition_is_odd():
    rng = np.random.default_rng(1)
    for _ in range(100):
        X = counts(
            rng,
            rows=rng.choice([5, 12, 100]),
            columns=rng.choice([3, 6, 20, 200]),
            dominant=rng.choice([0, 0.5, 0.9, 0.99]),
            evenness=rng.choice([0.3, 3]),
        )
        shares = closed(X)
        rounded = [
            shares.round(2),
            shares.round(4),
            (100 * shares).round(1),
            (100 * shares).round(),
        ]
        for table in (X, shares, 1e6 * shares, shares[:, :-1], np.log1p(X), *rounded):
            assert not odd_columns(table).size


def test_tables_that_are_no_composition_have_no_odd_column():
    rng = np.random.default_rng(2)
    one_hot = np.hstack([np.eye(8)[rng.integers(8, size=60)] for _ in range(5)])
    names = ("digits", "wine", "breast_cancer", "diabetes")
    for X in (
        *(getattr(datasets, f"load_{name}")().data for name in names),
        rng.normal(size=(60, 50)),
        np.column_stack([one_hot, AGE, BMI]),
        np.column_stack([rng.integers(0, 6, (60, 30)), BMI]),
        np.column_stack([rng.normal(50, 5, (60, 30)), AGE, BMI - 25]),
    ):
        assert not odd_columns(X).size
