"""Awkward data, scored by the study's own steps, and what the reader is told about it."""

import numpy as np
import pytest

from spherekernels.report import lettering
from spherekernels.report.chapters import classification, data, model_figures
from spherekernels.report.contents import cautions, findings, remarks
from spherekernels.report.style import save
from studies import run_steps

RNG = np.random.default_rng(0)
Y = np.array(["ill", "well"])[np.arange(120) % 2]
SHARES = RNG.dirichlet(np.ones(12) * 20, 2)


def counts(y=Y, depth=300, signal=True):
    classes = np.unique(y, return_inverse=True)[1] % 2 * signal
    return np.random.default_rng(1).multinomial(np.broadcast_to(depth, len(y)), SHARES[classes])


def told(tmp_path, X, y, **more):
    tables = run_steps(tmp_path, X, y, **more)
    return tables, " ".join(cautions(tables))


def test_sound_data_gets_no_caution(tmp_path):
    assert told(tmp_path, counts(depth=60), Y)[1] == ""


def test_a_study_without_comparisons_keeps_its_cautions(tmp_path):
    tables = run_steps(tmp_path, counts(signal=False), Y)
    quick = tables | {name: tables[name][:0] for name in ("svm", "svm_folds")}
    assert cautions(quick) == cautions(tables) != []


def test_noise_is_called_no_better_than_chance(tmp_path):
    assert told(tmp_path, counts(signal=False), Y)[1].startswith("Our model is no better than")


@pytest.mark.parametrize("code", [(Y == "ill") * 1.0, 1e9 + np.argsort(np.argsort(Y))])
def test_a_column_that_gives_the_class_away_is_named(tmp_path, code):
    X = np.column_stack([counts(signal=False), code])
    assert "The column 'c12' gives the class away" in told(tmp_path, X, Y)[1]


def test_a_column_that_splits_a_dozen_rows_by_luck_is_not(tmp_path):
    X = np.random.default_rng(0).normal(size=(12, 5000))
    tables, words = told(tmp_path, X, Y[:12])
    assert tables["shortcuts"].score[0] == 1
    assert "gives the class away" not in words


def test_classes_that_differ_in_depth_alone_are_found(tmp_path):
    depth = np.random.default_rng(0).integers(100, 400, 120) * np.where(Y == "ill", 4, 1)
    assert "differ in sequencing depth" in told(tmp_path, counts(depth=depth, signal=False), Y)[1]


def sparse_counts(effect, as_shares):
    """Rare taxa, 120 reads for one class and 200 for the other."""
    rng = np.random.default_rng(0)
    shares = np.tile(rng.dirichlet(np.full(300, 0.5)), (120, 1))
    shares[Y == "ill", :30] *= effect
    depths = np.where(Y == "ill", 120, 200)
    X = rng.multinomial(depths, shares / shares.sum(axis=1, keepdims=True))
    return X / depths[:, None] if as_shares else X


@pytest.mark.parametrize("as_shares", [False, True])
def test_a_score_that_vanishes_at_equal_depth_is_no_model(tmp_path, as_shares):
    tables = run_steps(tmp_path, sparse_counts(1, as_shares), Y, auto_kernel="vmf")
    assert tables["headline"].score_low[0] > 0.5
    assert tables["equal_depth"].depth.tolist() == [120]
    answer = findings(tables, opening=True)[0].answer
    assert answer.startswith("No model. The score comes from sequencing depth.")
    assert tables["influence"].empty
    figure = model_figures.headline.draw(tables)
    assert "ours at equal depth" in [name.get_text() for name in figure.axes[0].get_yticklabels()]


def test_a_score_that_lasts_at_equal_depth_is_a_model(tmp_path):
    tables, words = told(tmp_path, sparse_counts(4, False), Y, auto_kernel="vmf")
    assert "With every row cut to 120 reads" in words
    assert findings(tables, opening=True)[0].answer.startswith("Use the sphere model")


def test_a_rare_class_is_found_unless_accuracy_was_asked_for(tmp_path):
    y, found = np.where(np.arange(300) < 24, "rare", "common"), {}
    X = (
        np.random.default_rng(0).normal(size=(300, 6))
        + 3
        + 1.5 * np.outer(y == "rare", np.eye(6)[0])
    )
    for metric in (None, "accuracy"):
        (folder := tmp_path / str(metric)).mkdir()
        tables = run_steps(folder, X, y, metric=metric)
        assert tables["headline"].metric[0] == (metric or "balanced_accuracy")
        found[metric] = tables["model_classes"].set_index("label").sensitivity["rare"]
    assert found[None] > 0.5 > found["accuracy"]


def test_a_class_that_is_never_predicted_is_named_with_the_cure(tmp_path):
    y = np.where(np.arange(200) < 5, "rare", "common")
    words = told(tmp_path, counts(y, signal=False), y, metric="accuracy")[1]
    assert "The class 'rare' is never predicted" in words
    assert "--metric balanced_accuracy --class-weight balanced" in words


def test_copies_across_a_fixed_split_are_reported_in_plain_figures(tmp_path):
    split = {"split": np.repeat(["train", "test"], 60)}
    words = told(tmp_path, np.tile(counts()[:60], (2, 1)), Y, facts=split)[1]
    assert "Up to 100% of the held-out rows have a duplicate" in words


def test_one_large_group_does_not_let_the_small_folds_decide(tmp_path):
    groups = np.where(np.arange(120) < 96, "large", (np.arange(120) // 6).astype(str))
    X = np.vstack([counts(signal=False)[:96], counts()[96:]])
    tables, words = told(tmp_path, X, Y, groups=groups)
    rows = tables["svm_predictions"]
    assert tables["svm"].accuracy[0] == pytest.approx(np.mean(rows.label == rows.predicted))
    assert tables["svm"].accuracy[0] < tables["svm_folds"].accuracy.mean() - 0.1
    assert "The folds are very uneven, from 6 rows to 96" in words


def test_a_measurement_with_few_values_is_called_continuous(tmp_path):
    y = (4 + np.arange(120) % 6 / 2).astype(str)
    assert "looks like a continuous number, with 6 values" in told(tmp_path, counts(y), y)[1]


@pytest.mark.filterwarnings("error:Glyph")
def test_names_that_the_font_lacks_are_numbered_and_explained(tmp_path, monkeypatch):
    monkeypatch.setattr(lettering, "fonts", lambda: [lettering.FONT])
    y = np.array([*"abcdefgh", "腫瘍", "正常"])[np.arange(60) % 10]
    tables = run_steps(tmp_path, counts(y), y)
    save(classification.confusion.draw(tables), tmp_path / "confusion.png")
    assert "class #9 is 正常; class #10 is 腫瘍" in " ".join(remarks(data.CHAPTER, tables))
    assert tables["svm"].majority_accuracy[0] == pytest.approx(0.1)
