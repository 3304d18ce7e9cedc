import tracemalloc
import weakref

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits

from objectives import tsne_of_the_digits
from spherekernels import SNE, TSNE
from spherekernels.base.errors import InputError
from spherekernels.embedding.forces import grid
from spherekernels.embedding.forces.thread_pool import ThreadPool
from spherekernels.embedding.forces.tree import Tree, TreeRepulsion

DIGITS = load_digits().data


def assert_near_the_exact_forces(repulsion, Y):
    Y = np.ascontiguousarray(Y, dtype=np.float32)
    found, log_Z = repulsion(Y)
    Y = Y.astype(float)
    f = 1 / (1 + cdist(Y.T, Y.T, "sqeuclidean"))
    np.fill_diagonal(f, 0)
    expected = ((Y[:, :, None] - Y[:, None]) * f**2).sum(axis=2) / f.sum()
    assert np.linalg.norm(found - expected) <= 0.03 * np.linalg.norm(expected)
    assert log_Z == pytest.approx(np.log(f.sum()), abs=0.02)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    seed=st.integers(0, 1000),
    axes=st.sampled_from([2, 3]),
    N=st.sampled_from([2, 3, 47, 300, 900]),
    size=st.sampled_from([1e-4, 0.1, 1, 10, 1e4]),
    shape=st.sampled_from(["cloud", "clusters", "repeats", "line", "outlier"]),
)
def test_the_forces_are_near_the_exact_ones_for_any_points(seed, axes, N, size, shape):
    random = np.random.default_rng(seed)
    Y, centres = random.normal(size=(axes, N)), random.normal(size=(axes, 7))[:, np.arange(N) % 7]
    Y = {
        "cloud": Y,
        "clusters": Y + 8 * centres,
        "repeats": centres,
        "line": Y * np.eye(axes, 1),
        "outlier": Y + 1e3 * np.eye(1, N),
    }[shape]
    assert_near_the_exact_forces(TreeRepulsion(axes, N, ThreadPool(N, 1)), size * Y)


def test_cells_that_were_split_for_other_points_still_give_the_right_forces():
    repulsion = TreeRepulsion(2, 900, ThreadPool(900, 1))
    for Y in 10 * np.random.default_rng(0).normal(size=(3, 2, 900)):
        assert_near_the_exact_forces(repulsion, Y)


def test_a_split_keeps_every_point_and_halves_the_longest_side_at_its_median():
    Y = (np.random.default_rng(0).integers(0, 9, (2, 1000)) * [[1], [3]]).astype(np.float32)
    tree = Tree(1000)
    tree.update(Y)
    np.testing.assert_array_equal(np.sort(tree.order), np.arange(1000))
    np.testing.assert_array_equal(tree.points[:2], Y[:, tree.order])
    assert tree.points[1, :500].max() <= tree.points[1, 500:].min()


@pytest.mark.parametrize("axes", [1, 2, 3])
def test_the_tree_reaches_the_kl_of_exact_forces(axes):
    tree, exact = (TSNE(axes, repulsion=r).fit(DIGITS[:800]) for r in ("tree", "exact"))
    assert (tree.repulsion_, exact.repulsion_) == ("tree", "exact")
    assert tree.kl_divergence_ == pytest.approx(exact.kl_divergence_, rel=0.02)


def test_keeping_the_slow_forces_for_some_steps_costs_no_quality():
    lagging, exact = tsne_of_the_digits(), TSNE(repulsion="exact").fit(DIGITS)
    assert lagging.repulsion_ == "tree"
    assert lagging.kl_divergence_ == pytest.approx(exact.kl_divergence_, rel=0.02)
    np.testing.assert_allclose(lagging.kl_history_.kl[-5:], exact.kl_history_.kl[-5:], rtol=0.03)


def test_only_large_joint_full_gradient_tsne_takes_the_tree():
    X = np.random.default_rng(0).normal(size=(2500, 3))
    assert TSNE(max_iter=1).fit(X).repulsion_ == "tree"
    assert TSNE(max_iter=1).fit(X[:600]).repulsion_ == "exact"
    for model in (SNE(), TSNE(conditional=True), TSNE(optimizer="stochastic")):
        assert model.set_params(max_iter=1).fit(X).repulsion_ == "exact"
        with pytest.raises(InputError, match="Use repulsion='auto'"):
            model.set_params(repulsion="tree").fit(X)


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_repeated_rows_and_blocks_of_distances_give_their_clusters(metric):
    labels = np.arange(800) % 4
    X = np.eye(4)[labels] if metric == "euclidean" else 1.0 * (labels[:, None] != labels)
    Y = TSNE(metric=metric, repulsion="tree").fit_transform(X)
    centres = np.array([Y[labels == label].mean(axis=0) for label in range(4)])
    np.testing.assert_array_equal(cdist(Y, centres).argmin(axis=1), labels)
    assert cdist(centres, centres)[np.triu_indices(4, 1)].min() > 1


def test_rows_without_structure_do_not_collapse():
    model = TSNE(repulsion="tree").fit(np.random.default_rng(0).normal(size=(1000, 50)))
    assert np.linalg.eigvalsh(np.cov(model.embedding_.T)).min() > 1
    assert model.kl_divergence_ < 0.9 * model.kl_history_.kl[0]


def test_memory_does_not_grow_with_the_steps(monkeypatch):
    held, spectra, transform = [], weakref.WeakValueDictionary(), grid._spectrum

    def note(*_):  # a grid grows with the embedding's area, up to so many nodes per point
        grids = sum(spectrum.nbytes for spectrum in spectra.values())
        assert grids < 100 * len(DIGITS)
        held.append(tracemalloc.get_traced_memory()[0] - grids)

    monkeypatch.setattr(grid, "_spectrum", lambda *key: spectra.setdefault(key, transform(*key)))
    monkeypatch.setattr(TSNE, "_report", note)
    tracemalloc.start()
    TSNE(repulsion="tree", max_iter=300, verbose=True, n_jobs=1).fit(DIGITS)
    tracemalloc.stop()
    assert held[-2] - held[4] < 16 * len(DIGITS)  # less than one more embedding
