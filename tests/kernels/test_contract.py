"""What every kernel promises. A new kernel gets all of it from one line in KERNELS."""

import math
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.cluster import SpectralClustering
from sklearn.decomposition import KernelPCA
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import WhiteKernel
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, SVR

import spherekernels
from spherekernels import (
    Cosine,
    GeodesicGaussian,
    Heat,
    Matern,
    Parametrix,
    SphereNormalizer,
    VonMisesFisher,
)
from spherekernels.base.errors import InputError

WIDE = [
    Cosine(),
    VonMisesFisher(3.0),
    GeodesicGaussian(2.0),
    Parametrix(),
    Parametrix(0.05, order=1),
    Parametrix(0.05, order=2),
    Heat(),
    Heat(0.05),
    Matern(0.5, 0.2, "fixed"),
]
KERNELS = [*WIDE, VonMisesFisher(1e9), GeodesicGaussian(1e4), Heat(1e-9), Matern(2.5, 0.1)]
every_kernel = pytest.mark.parametrize("kernel", KERNELS, ids=repr)
every_wide_kernel = pytest.mark.parametrize("kernel", WIDE, ids=repr)


def counts(rows, seed):
    X = np.random.default_rng(seed).poisson(1.0, (rows, 6)).astype(np.float64)
    X[X.sum(axis=1) == 0, 0] = 1
    X.flags.writeable = False
    return X


TRAIN, TEST = counts(40, 0), counts(15, 1)
LABELS = (TRAIN[:, 0] > TRAIN[:, 1]).astype(int)


def angle_between(x, y):
    x, y = x / np.linalg.norm(x), y / np.linalg.norm(y)
    return 2 * math.atan2(np.linalg.norm(x - y), np.linalg.norm(x + y))


@every_kernel
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_the_gram_matrix_is_exactly_symmetric_with_a_unit_diagonal(kernel, form):
    X = form(np.random.default_rng(0).uniform(size=(300, 5)))
    K = kernel(X)
    assert_array_equal(K, K.T)
    assert_array_equal(np.diag(K), np.ones(300))
    assert_array_equal(kernel.diag(X), np.ones(300))
    assert_array_equal(kernel(X, X.copy()), K)


@every_kernel
def test_test_against_train_equals_a_plain_loop(kernel):
    test = np.vstack([TEST, TRAIN[:3], TRAIN[:3] + 3e-5, TRAIN[:3] + 1e-2])
    expected = [[kernel.profile(angle_between(x, y), 6) for y in TRAIN] for x in test]
    # Rounding a row to unit length moves it by ε, and K by up to √c·ε.
    tolerance = 1e-13 + 5e-16 * math.sqrt(kernel.concentration(6))
    assert_allclose(kernel(test, TRAIN), expected, rtol=0, atol=tolerance)


@every_kernel
@pytest.mark.parametrize(
    "form",
    [
        lambda X: X.astype(np.float32),
        lambda X: X.astype(np.uint8),
        lambda X: X.astype(np.int64).tolist(),
        lambda X: X * 1e200,
        np.asfortranarray,
        sparse.csr_matrix,
        lambda X: sparse.coo_array(X.astype(np.int8)),
        pd.DataFrame,
        lambda X: pd.DataFrame(X).astype("Int64"),
        lambda X: pd.DataFrame(X).astype(pd.SparseDtype(float, 0.0)),
    ],
)
def test_every_form_of_input_gives_the_same_float64_matrix(kernel, form):
    cross = kernel(TEST, TRAIN)
    for K, expected in [
        (kernel(form(TRAIN)), kernel(TRAIN)),
        (kernel(form(TEST), TRAIN), cross),
        (kernel(TEST, form(TRAIN)), cross),
    ]:
        assert type(K) is np.ndarray
        assert K.dtype == np.float64
        assert_allclose(K, expected, rtol=0, atol=1e-13)


@pytest.mark.parametrize("kernel", [k for k in KERNELS if not getattr(k, "order", 0)], ids=repr)
def test_sparse_rows_with_50000_columns_are_never_made_dense(kernel):
    X = sparse.random_array((300, 50_000), density=1e-3, format="csr", rng=0)
    X = sparse.vstack([X, X[:100]], format="csr")
    kernel(X[:2])
    tracemalloc.start()
    K, cross = kernel(X), kernel(X[:200], X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.1 * 8 * 400 * 50_000
    assert_allclose(cross, K[:200], rtol=0, atol=1e-12)
    assert_allclose(K[:5, :5], kernel(X[:5].toarray()), rtol=0, atol=1e-12)
    assert K[0, 300] == pytest.approx(1, abs=1e-12)


@every_kernel
def test_clone_pickle_and_repr_give_the_same_kernel(kernel):
    names = {type(kernel).__name__: getattr(spherekernels, type(kernel).__name__)}
    for twin in (clone(kernel), pickle.loads(pickle.dumps(kernel)), eval(repr(kernel), names)):
        assert twin == kernel
        assert_array_equal(twin(TEST), kernel(TEST))


# Matérn has no such slope at ν ≤ 1, and its own test of its width.
@pytest.mark.parametrize("kernel", [k for k in KERNELS if type(k) is not Matern], ids=repr)
@pytest.mark.parametrize("n", [2, 3, 20])
def test_concentration_is_the_slope_in_the_cosine_at_zero(kernel, n):
    c = kernel.concentration(n)
    angles = np.array([1e-2, 2e-2]) / math.sqrt(max(c, 1))
    near, far = (1 - kernel.profile(angles, n)) / (2 * np.sin(angles / 2) ** 2)
    assert (4 * near - far) / 3 == pytest.approx(c, rel=1e-7)


@every_kernel
def test_profiles_keep_the_shape_of_their_angles_and_agree(kernel):
    angles = np.linspace(0, 1.5, 6).reshape(2, 3)
    assert_allclose(np.exp(kernel.log_profile(angles, 5)), kernel.profile(angles, 5), rtol=1e-13)
    assert isinstance(kernel.profile(0, 5), float)
    assert kernel.profile(0, 5) == 1
    assert kernel.profile([], 5).shape == (0,)


@pytest.mark.parametrize("family", [VonMisesFisher, GeodesicGaussian, Parametrix, Heat, Matern])
def test_from_concentration_gives_that_concentration(family):
    assert family.from_concentration(7.0, 10).concentration(10) == pytest.approx(7, rel=1e-12)


def test_the_closed_forms_are_their_formulas():
    angles = np.linspace(0, math.pi, 9)
    assert_allclose(Cosine().profile(angles, 3), np.cos(angles))
    assert_allclose(VonMisesFisher(2).profile(angles, 3), np.exp(2 * (np.cos(angles) - 1)))
    assert_allclose(GeodesicGaussian(2).profile(angles, 3), np.exp(-2 * angles**2))


@every_kernel
def test_one_and_two_threads_give_the_same_bits(kernel, monkeypatch):
    X = np.random.default_rng(0).uniform(size=(600, 40))
    results = []
    for threads in ("1", "2"):
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        results.append(np.hstack([kernel(X), kernel(X, X[:300])]))
    assert_array_equal(*results)


@every_wide_kernel
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize(
    ("model", "method"),
    [(SVC, "decision_function"), (SVR, "predict"), (KernelRidge, "predict")],
)
def test_predictors_treat_the_kernel_as_its_precomputed_matrix(kernel, form, model, method):
    ours = model(kernel=kernel).fit(form(TRAIN), LABELS)
    theirs = model(kernel="precomputed").fit(kernel(form(TRAIN)), LABELS)
    expected = getattr(theirs, method)(kernel(TEST, TRAIN))
    assert_allclose(getattr(ours, method)(form(TEST)), expected, atol=1e-9)


@every_wide_kernel
def test_kernel_pca_and_nystroem_reproduce_the_gram_matrix(kernel):
    X = np.unique(TRAIN, axis=0)[:6]
    K, centring = kernel(X), np.eye(6) - 1 / 6
    scores = KernelPCA(kernel=kernel).fit_transform(X)
    assert_allclose(scores @ scores.T, centring @ K @ centring, atol=1e-9)
    features = Nystroem(kernel, n_components=6, random_state=0).fit_transform(X)
    assert_allclose(features @ features.T, K, atol=1e-9)


@every_wide_kernel
def test_spectral_clustering_finds_two_caps(kernel):
    truth = np.repeat([0, 1], 15)
    X = np.eye(4)[truth] + np.random.default_rng(0).uniform(0, 0.1, (30, 4))
    labels = SpectralClustering(2, affinity=kernel, random_state=0).fit_predict(X)
    assert_array_equal(labels ^ labels[0], truth)


@every_wide_kernel
def test_a_gaussian_process_gives_the_textbook_posterior(kernel):
    mean, spread = (
        GaussianProcessRegressor(kernel, alpha=0.1).fit(TRAIN, LABELS).predict(TEST, True)
    )
    cross = kernel(TEST, TRAIN)
    gain = np.linalg.solve(kernel(TRAIN) + 0.1 * np.eye(40), cross.T).T
    assert_allclose(mean, gain @ LABELS, atol=1e-9)
    assert_allclose(spread**2, 1 - (gain * cross).sum(axis=1), atol=1e-9)


def test_a_gaussian_process_fits_the_amplitude_and_noise_around_a_fixed_width():
    model = GaussianProcessRegressor(1.0 * Heat(0.1) + WhiteKernel(noise_level_bounds=(1e-9, 9)))
    model.fit(TRAIN, LABELS + np.random.default_rng(0).normal(0, 0.3, 40))
    assert model.log_marginal_likelihood_value_ > model.log_marginal_likelihood(np.zeros(2))
    assert model.kernel_.k1.k2 == Heat(0.1)


def test_a_grid_search_over_t_in_a_pipeline_scores_each_t():
    times = [1e-4, 0.2]
    model = make_pipeline(SphereNormalizer("sqrt"), SVC(kernel=Heat(), C=10))
    search = GridSearchCV(model, {"svc__kernel__t": times}, cv=3).fit(TRAIN, LABELS)
    rows = np.sqrt(TRAIN)
    scores = [cross_val_score(SVC(kernel=Heat(t), C=10), rows, LABELS, cv=3).mean() for t in times]
    assert scores[0] < scores[1]
    assert_allclose(search.cv_results_["mean_test_score"], scores)
    direct = GridSearchCV(SVC(kernel=Heat(), C=10), {"kernel__t": times}, cv=3).fit(rows, LABELS)
    assert direct.best_estimator_.kernel == Heat(0.2)


@every_wide_kernel
@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda k: k([[1, 2], [0, 0]]), "zero in row 1"),
        (lambda k: k([[1, 2], [3, np.nan]]), "NaN at row 1.*column 1"),
        (lambda k: k([[1, 2]], [[np.inf, 1]]), "In Y.*infinity at row 0.*column 0"),
        (lambda k: k([[1, 2]], [[1, 2, 3]]), "X has 2 columns and Y has 3"),
        (lambda k: k([[1], [2]]), "number of columns.*at least 2"),
        (lambda k: k([1, 2, 3]), "one row per sample"),
        (lambda k: k([["a", "b"]]), "real numbers"),
        (lambda k: k.profile(90, 3), "radians"),
        (lambda k: k.profile([0.1, np.nan], 3), "radians"),
        (lambda k: k.profile("wide", 3), "radians"),
        (lambda k: k.log_profile(-0.1, 3), "radians"),
        (lambda k: k.concentration(2.5), "whole number"),
    ],
)
def test_bad_input_is_named(kernel, call, message):
    with pytest.raises(InputError, match=message):
        call(kernel)


@pytest.mark.parametrize("family", [VonMisesFisher, GeodesicGaussian, Parametrix, Heat])
@pytest.mark.parametrize("width", [0, -1.0, math.nan, math.inf, "1", True])
def test_a_bad_width_is_named(family, width):
    with pytest.raises(InputError, match=r"(kappa|t) must be a finite number above 0"):
        family(width)(TEST)
    with pytest.raises(InputError, match="concentration must be"):
        family.from_concentration(width, 3)


def test_the_cosine_has_no_logarithm_from_a_right_angle_on():
    with pytest.raises(InputError, match="no logarithm"):
        Cosine().log_profile([0.1, 2.0], 3)
