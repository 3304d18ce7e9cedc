"""`SphereClustering` on data whose clusters are known, and a study without labels."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from spherekernels import SphereClustering, SphereSVC, load_model
from spherekernels.base.errors import InputError
from spherekernels.cli import main
from spherekernels.clusters import estimator
from spherekernels.report.chapters.clusters import CHAPTER

KINDS = np.arange(240) % 4


def counts(kinds, seed=0):
    """Kind k has more of the taxa 5k to 5k + 4."""
    rng = np.random.default_rng(seed)
    logs = rng.normal(2, 0.5, (len(kinds), 60)) + 1.5 * (np.arange(60) // 5 == kinds[:, None])
    return rng.multinomial(2000, np.exp(logs) / np.exp(logs).sum(axis=1, keepdims=True)) * 1.0


@pytest.fixture(scope="module")
def model():
    return SphereClustering(map="sqrt").fit(counts(KINDS))


@parametrize_with_checks([SphereClustering(map="zscore")])
def test_it_is_a_scikit_learn_clusterer(estimator, check):
    check(estimator)


def test_it_finds_the_kinds_with_their_number_and_keeps_other_levels(model):
    assert adjusted_rand_score(KINDS, model.labels_) == 1
    assert model.stability_.min() > 0.9
    assert all(model.levels_[count].nunique() == count for count in model.levels_)
    assert model.levels_.columns.max() > 4


@pytest.mark.parametrize("count", [1, 2, 7])
def test_a_given_number_of_clusters_is_met(count):
    found = SphereClustering(count).fit(counts(KINDS))
    assert (found.n_clusters_, len(set(found.labels_)), len(found.stability_)) == (count,) * 3
    assert (found.stability_.min() < 0.75) == (count == 7) or count == 2


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(20, 300), st.sampled_from(["noise", "line", "arc"]))
def test_noise_or_a_gradient_is_one_cluster(seed, rows, shape):
    rng = np.random.default_rng(seed)
    t = rng.uniform(-1, 1, (rows, 1))
    path = {"noise": 0 * t, "line": t, "arc": np.hstack([np.sin(2 * t), np.cos(2 * t)])}[shape]
    X = path @ rng.normal(size=(path.shape[1], 80)) + rng.normal(0, 0.3, (rows, 80))
    assert SphereClustering().fit(X + 2 * rng.normal(size=80)).n_clusters_ == 1


@pytest.mark.parametrize("sizes", [(10, 10), (300, 14), (600, 40, 30), (100, 60, 20)])
def test_small_clusters_beside_a_large_one_are_found_and_stable(sizes):
    kinds = np.repeat(range(len(sizes)), sizes)
    found = SphereClustering(map="sqrt").fit(counts(kinds))
    assert list(found.labels_) == list(kinds)
    # One of fewer rows than a row has neighbours is missed in some halves.
    assert found.stability_.min() >= (0.5 if sizes == (300, 14) else 0.75)


def test_noise_that_is_cut_by_force_is_not_stable():
    X = np.random.default_rng(0).normal(size=(200, 30))
    assert SphereClustering(3).fit(X).stability_.max() < 0.75


def test_markers_take_the_sparse_matrix_of_a_vectorizer(model):
    X = counts(KINDS)
    pd.testing.assert_frame_equal(model.markers(sparse.csr_matrix(X)), model.markers(X))


def test_a_study_of_a_handful_of_rows_does_not_call_them_noise():
    names = pd.DataFrame({"dataset": ["few"], "rows": 8})
    tables = {"cluster_names": names, "datasets": names, "confounders": names[:0]}
    assert "too few rows" in next(CHAPTER.findings[0](tables)).answer


def test_copies_make_no_clusters():
    X = np.repeat(np.random.default_rng(0).normal(size=(40, 30)), 8, axis=0)
    assert SphereClustering().fit(X).n_clusters_ == 1


def test_rows_beyond_the_sample_join_their_clusters(monkeypatch):
    monkeypatch.setattr(estimator, "_GRAPHED", 120)
    assert adjusted_rand_score(KINDS, SphereClustering().fit_predict(counts(KINDS))) == 1


def test_a_saved_model_holds_no_row_and_knows_new_rows_from_strange_ones(model, tmp_path):
    model.save(path := tmp_path / "model.npz")
    loaded, new = SphereClustering.load(path), counts(KINDS, 1)
    assert list(loaded.predict(new)) == list(model.labels_)
    assert loaded.familiarity(new) == pytest.approx(model.familiarity(new))
    assert 0.01 < np.mean(loaded.familiarity(new) <= 0.05) < 0.1
    assert loaded.familiarity(counts(KINDS[:20] + 5)).max() < 0.05
    rows = np.sqrt(counts(KINDS) / 2000)
    assert (np.load(path)["vectors"] @ rows.T).max() < 0.99
    with pytest.raises(InputError, match="holds a SphereClustering"):
        SphereSVC.load(path)


def test_markers_are_the_telling_words_without_stop_words():
    rng, words = (
        np.random.default_rng(0),
        ["the", "und", "card", "loan", *map("w{}".format, range(300))],
    )
    X = rng.poisson(0.02, (200, 304)) + np.outer(np.ones(200), [1, 1, *[0] * 302])
    X[:100, :3] += 3
    X[100:, 3] += 3
    model = SphereClustering(2).fit(sparse.csr_array(X))
    found = model.markers(sparse.csr_array(X), words)
    assert set(found.groupby("cluster").column.first()) == {"card", "loan"}
    assert not {"the", "und", "p", "fdr"} & {*found.column, *found}
    for cluster, rows in found.groupby("cluster").typical_rows.first().items():
        assert set(model.labels_[rows]) == {cluster}


def test_a_study_without_labels_names_its_clusters_and_warns_of_a_batch(tmp_path, capsys):
    table = pd.DataFrame(counts(KINDS)).add_prefix("taxon_").rename(index="s{}".format)
    table.assign(plate=np.array(list("aabb"))[KINDS], sex=["f"] * 120 + ["m"] * 120).to_csv(
        data := tmp_path / "taxa.csv", index_label="id"
    )
    study = tmp_path / "study"
    assert main(["run", str(data), "--quick", "--out", str(study)]) == 0
    said = capsys.readouterr().out
    assert "There are 4 clusters. 4 of them, with 100% of the rows, are stable" in said
    assert ("may merely follow 'plate'" in said, "'sex'" in said) == (True, False)
    rows, markers = (pd.read_csv(study / f"tables/{name}.csv") for name in ("clusters", "markers"))
    first = markers[markers.cluster == rows.cluster[0]]
    assert (set(first.column[:5]), first.p.count()) == ({f"taxon_{j}" for j in range(5)}, 0)
    assert (study / "figures/clusters-data.png").exists()
    assert list(load_model(study / "model.npz").predict(table).predicted) == list(
        map(str, rows.cluster)
    )


def test_a_cluster_of_places_is_named_by_its_centre(tmp_path, capsys):
    around = np.column_stack([np.sin(turn := np.arange(20) * np.pi / 10), np.cos(turn)]) / 10
    places = np.vstack([around + centre for centre in ([48, 2], [-34, 151])])
    pd.DataFrame(places, columns=["lat", "lon"]).to_csv(data := tmp_path / "at.csv", index=False)
    flags = "--latitude lat --longitude lon --n-clusters 2 --quick --out"
    assert main(["run", str(data), *flags.split(), str(tmp_path / "study")]) == 0
    said = capsys.readouterr().out
    assert ("near 48.00° 2.00°" in said, "near -34.00° 151.00°" in said) == (True, True)
