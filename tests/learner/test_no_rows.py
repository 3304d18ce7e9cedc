"""A default model holds no training row, and nothing from which one can be read back."""

import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.preprocessing import normalize

from spherekernels import SphereRidge, SphereSVC
from spherekernels.base.arrays import dense
from spherekernels.base.files import load_arrays

CELL = {"kernel": "vmf", "width_steps": [0]}


def samples(rows=90, columns=150, seed=0):
    """Counts, of which each row has some in a column of its own."""
    rng, y = np.random.default_rng(seed), np.arange(rows) % 3
    X = rng.poisson(np.exp(rng.normal(0, 1.5, (rows, columns)) + np.eye(columns)[y]))
    return np.hstack([X, 7 * np.eye(rows, dtype=int)]), y


def fitted(kind, X, y, groups=None, **options):
    if kind == "number":
        return SphereRidge(**CELL, **options).fit(X, y + 0.1 * np.arange(len(y)), groups=groups)
    extra = {"approximate": True, "landmarks": 12} if kind == "landmarks" else {}
    return SphereSVC(**CELL, costs=[10], **extra, **options).fit(X, y, groups=groups)


def stored_vectors(model, folder, width):
    """Every vector of this length in the model's file."""
    model.save(folder / "model.npz")
    arrays = load_arrays(folder / "model.npz").values()
    found = [np.atleast_2d(dense(array)) for array in arrays if array.shape[-1:] == (width,)]
    return np.vstack([array for array in found if array.dtype.kind in "fb"]).astype(float)


def counts_read_back(vector):
    """Invert log_share. Its smallest value stands for one count, at some unknown scale."""
    least = vector[vector > 0].min(initial=np.inf)
    with np.errstate(all="ignore"):
        tries = np.expm1(np.outer(np.geomspace(0.5, 5, 4000), vector / least))
        tries /= np.where(tries > 0, tries, np.inf).min(axis=1, keepdims=True)
        return np.rint(tries[np.nan_to_num(abs(tries - np.rint(tries)), nan=1).sum(1).argmin()])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("keep_rows", [False, True])
def test_counts_can_be_read_back_from_the_file_only_if_rows_are_kept(tmp_path, form, keep_rows):
    X, y = samples(30, 40)
    model = fitted("classes", form(X), y, map="log_share", keep_rows=keep_rows)
    guesses = np.array(list(map(counts_read_back, stored_vectors(model, tmp_path, X.shape[1]))))
    found = sum((guesses == row).all(axis=1).any() for row in X)
    assert found >= 25 if keep_rows else found == 0


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("kind", ["classes", "landmarks", "number"])
@pytest.mark.parametrize("map", ["sqrt", "weighted_ranks"])
def test_no_mixture_of_the_stored_vectors_comes_near_a_row(tmp_path, form, kind, map):
    X, y = samples()
    for keep_rows in (False, True):
        model = fitted(kind, form(X), y, map=map, keep_rows=keep_rows)
        rows = dense(model._mapped(X))
        stored = stored_vectors(model, tmp_path, rows.shape[1])
        stored = stored[np.isfinite(stored).all(axis=1)]
        nearest = np.linalg.lstsq(stored.T, rows.T)[0].T @ stored
        # What tells a row from the others is its distance from their mean.
        left = np.linalg.norm(rows - nearest, axis=1) / np.linalg.norm(rows - rows.mean(0), axis=1)
        assert np.median(left) < 1e-3 if keep_rows else left.min() > 0.5


@pytest.mark.parametrize("kind", ["classes", "number"])
def test_a_feature_that_one_row_alone_has_shows_in_no_vector(kind):
    X, y = samples()
    expansion = fitted(kind, X, y, map="sqrt")._expansion
    assert not expansion.vectors[:, 150:].any()
    np.testing.assert_allclose(expansion.directions[:, 150:], 0, atol=1e-12)


def test_a_mean_is_of_five_groups():
    X, y = (np.repeat(part, 6, axis=0) for part in samples(30, 40))
    # Without zeros, every cell of a mean is exact.
    X = X[:, :40] + 1 + np.random.default_rng(0).poisson(0.05, (180, 40))
    model = fitted("classes", X, y, np.arange(180) // 6, map="sqrt")
    shares = np.linalg.lstsq(normalize(np.sqrt(X[::6])).T, model._expansion.vectors.T)[0]
    largest = np.sort(shares / shares.sum(axis=0), axis=0)[::-1]
    assert largest[0].max() < 0.3
    assert largest[4].min() > 0.1


def test_of_fewer_than_five_groups_only_weights_are_kept():
    y = np.arange(400) % 3
    X = np.random.default_rng(0).poisson(5 + 10 * np.eye(40)[y])
    model = fitted("classes", X[:120], y[:120], np.arange(120) // 30, map="sqrt")
    assert np.ptp(model._expansion.vectors) == 0
    assert model.score(X[120:], y[120:]) > 0.9


@pytest.mark.parametrize("kind", ["classes", "number"])
def test_a_pickle_is_smaller_than_the_rows(kind):
    X, y = samples(200, 1000)
    assert len(pickle.dumps(fitted(kind, X, y, map="sqrt"))) < 8 * X.size / 3


def test_a_model_of_places_keeps_them():
    places = normalize(np.random.default_rng(0).normal(size=(60, 3)))
    np.testing.assert_allclose(SphereRidge().fit(places, places[:, 0])._expansion.vectors, places)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_equal_values_in_a_mean_do_not_list_the_words_of_one_document(form):
    rng = np.random.default_rng(0)
    X = rng.random((100, 300)) < rng.uniform(0.05, 0.15, (100, 1))
    model = fitted("classes", form(X * 1.0), np.arange(100) % 2, map="l2")
    for mean in dense(model._expansion.vectors):
        values, counts = np.unique(mean[mean > 0], return_counts=True)
        for value in values[counts >= 8]:
            assert not X[:, mean == value].all(axis=1).any()


@pytest.mark.parametrize("kind", ["classes", "landmarks", "number"])
def test_the_map_and_the_mean_row_keep_no_share_of_a_feature_that_one_row_alone_has(kind):
    model = fitted(kind, *samples(), map="weighted_ranks")
    np.testing.assert_allclose(model._reference.mean[150:240], 0)
    for law in (model._map.ranks.mean, model._map.ranks.spread):
        assert np.ptp(law[150:]) == 0


def test_equal_weights_do_not_list_the_rare_words_of_one_document():
    rng, y = np.random.default_rng(0), np.arange(100) % 2
    rare = rng.random((100, 3000)) < 0.02
    X = np.hstack([rng.poisson(1 + 6 * np.eye(2)[y].repeat(5, axis=1)), rare])
    weights = fitted("classes", X, y, map="l2")._expansion.directions[0, 10:].round(12)
    values, counts = np.unique(weights[weights != 0], return_counts=True)
    for value in values[counts >= 8]:
        assert not rare[:, weights == value].all(axis=1).any()
