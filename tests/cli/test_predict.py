"""`predict` on cohorts that differ from the one that the model was trained on."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from spherekernels import SphereSVC, read_dataset
from spherekernels.base.errors import InputError
from spherekernels.cli import main
from spherekernels.pipeline.digests import file_digest, source_checksum
from spherekernels.study.new_scores import as_classes
from spherekernels.study.saved_model import SavedModel
from spherekernels.study.sources import Source
from studies import FORMAT_1

TAXA = [f"k;taxon{j}" for j in range(40)]
TRUTH = ["ill", "well"] * 20


def cohort(seed):
    """Ill samples have more of the first five taxa, and well ones of the next five."""
    rates = np.tile(np.geomspace(60, 3, 40), (40, 1))
    rates[::2, :5] *= 3
    rates[1::2, 5:10] *= 3
    ids = pd.Index([f"s{i}" for i in range(40)], name="id")
    return pd.DataFrame(np.random.default_rng(seed).poisson(rates), ids, TAXA)


@pytest.fixture
def train(tmp_path):
    def train(table=None, map="sqrt", counts=None, has_recipe=True, **options):
        table = cohort(0) if table is None else table
        table.assign(**{"class": TRUTH}).to_csv(tmp_path / "old.csv")
        data = read_dataset(tmp_path / "old.csv", **options)
        # A model without a recipe is an old one, which holds its rows.
        svc = SphereSVC("cosine", map, counts=counts, costs=(1,), cv=2, keep_rows=not has_recipe)
        svc.fit(data.X, data.y)
        SavedModel(svc, data.columns, data.recipe * has_recipe).save(tmp_path / "model.npz")

    return train


@pytest.fixture
def predict(tmp_path, capsys):
    def predict(table, *flags):
        """Return the predictions, or None after a stop, and what was said."""
        table.to_csv(new := tmp_path / "new.csv")
        (out := tmp_path / "out.csv").unlink(missing_ok=True)
        code = main(["predict", str(tmp_path / "model.npz"), str(new), "--out", str(out), *flags])
        assert out.exists() == (code == 0)
        return pd.read_csv(out) if code == 0 else None, capsys.readouterr().err

    return predict


@pytest.mark.parametrize("map", ["sqrt", "l2", "correlation"])
def test_a_few_absent_taxa_are_zero_and_the_match_is_told(train, predict, map):
    train(map=map)
    new = cohort(1).iloc[:, :-3].assign(novel=50)
    written, said = predict(new)
    assert list(written.predicted) == TRUTH
    assert np.allclose(written.matched, 1 - 50 / new.sum(axis=1), atol=1e-4)
    assert "37 of the model's 40 features" in said
    pd.testing.assert_frame_equal(predict(new.T.rename_axis("featureid"))[0], written)


def test_names_in_another_spelling_stop_it_and_both_sides_are_shown(train, predict):
    train()
    new = cohort(1).rename(columns={name: name.replace(";", "; ") for name in TAXA[:-3]})
    written, said = predict(new)
    assert written is None
    assert all(text in said for text in ("'k;taxon0'", "'k; taxon0'", "--features-of"))
    assert "--allow-mismatch" in said
    written, said = predict(new, "--allow-mismatch")
    assert written.predicted.notna().sum() == 40
    assert "may be wrong" in said


def test_absent_taxa_of_little_weight_stop_it_if_they_decide_the_class(train, predict):
    table = cohort(0).assign(**dict.fromkeys(TAXA[:10], 20), marker=[30, 0] * 20)
    train(table)
    written, said = predict(table.drop(columns="marker"))
    assert written is None
    weight, changed = map(float, re.findall(r"([\d.]+)% of its", said))
    assert weight > 95
    assert 40 < changed < 60  # those of one class


def test_one_sample_that_lists_only_its_own_taxa_is_whole(train, predict):
    table = cohort(0).assign(**{f"rare{j}": 900 * (np.arange(40) == j) for j in range(40)})
    train(table)
    written, _ = predict(table.loc[["s2"], table.loc["s2"] > 0])
    assert list(written.predicted) == ["ill"]


def test_a_sample_is_whole_without_taxa_that_every_kept_mean_has(train, predict):
    table = cohort(0) * (np.random.default_rng(0).random((40, 40)) < 0.5)
    train(table)
    for name in table.index[:5]:
        assert predict(table.loc[[name], table.loc[name] > 0])[0] is not None


def test_rows_whose_counts_lie_elsewhere_get_no_class(train, predict):
    train()
    new = cohort(1).iloc[:, :-1]
    assert predict(new.assign(novel=5000))[0] is None
    written, _ = predict(new.assign(novel=[10**5] + [0] * 39))
    assert list(written.predicted.isna()) == [True] + [False] * 39
    assert list(predict(cohort(1).assign(novel=10**5))[0].predicted) == TRUTH


@pytest.mark.parametrize("has_recipe", [True, False])
@pytest.mark.parametrize("map", ["l2", "correlation"])
def test_another_scale_stops_only_a_map_that_depends_on_it(train, predict, has_recipe, map):
    counts = cohort(1)
    shares = counts.div(counts.sum(axis=1), axis=0)
    pairs = [(counts, shares), (shares, counts), (counts, shares * 1e6)]
    if map == "correlation" and not has_recipe:
        # Centring takes a factor out of the logs of large counts: it neither shows nor matters.
        old, new = pairs.pop()
        train(old, map, "log1p", has_recipe)
        assert list(predict(new)[0].predicted) == TRUTH
    for old, new in pairs:
        train(old, map, "log1p", has_recipe)
        written, said = predict(new)
        assert written is None
        assert all(text in said for text in ("scale", "--map sqrt", "--allow-mismatch"))
        assert list(predict(old * 2)[0].predicted) == TRUTH
    train(counts, map, None, has_recipe)
    assert list(predict(shares)[0].predicted) == TRUTH


def test_an_estimator_s_own_file_knows_its_scale(predict, tmp_path):
    SphereSVC("cosine", "l2", counts="log1p").fit(cohort(0), TRUTH).save(tmp_path / "model.npz")
    assert list(predict(cohort(1))[0].predicted) == TRUTH
    assert "depends on scale" in predict(cohort(1) / 1000)[1]


def test_text_in_other_words_stops_it(tmp_path, predict):
    lines = (f"a\t{'red ' * k}fox runs\nb\t{'blue ' * k}owl flies\n" for k in range(1, 7))
    (old := tmp_path / "old.txt").write_text("".join(lines))
    data = read_dataset(old)
    svc = SphereSVC("cosine", costs=(1,), cv=2).fit(data.X, data.y)
    SavedModel(svc, data.columns, data.recipe).save(tmp_path / "model.npz")
    texts = pd.DataFrame({"text": ["der rote fox rennt sehr schnell", "the red fox"]})
    written, said = predict(texts[:1].rename_axis("id"))
    assert (written, "'rennt'" in said, "'runs'" in said) == (None, True, True)
    assert list(predict(texts[1:].rename_axis("id"))[0].predicted) == ["a"]


def test_a_model_on_the_features_of_the_new_file_classifies_it(train, predict, tmp_path):
    new = cohort(1).iloc[:, 4::2].T.rename(str.upper).rename_axis("taxon")
    train()
    assert predict(new)[0] is None
    train(features_of=tmp_path / "new.csv")
    written, said = predict(new)
    assert list(written.predicted) == TRUTH
    assert "18 of the model's 18 features" in said


def test_a_file_without_shared_features_cannot_restrict_a_study(train, tmp_path):
    cohort(1).add_prefix("x").to_csv(tmp_path / "other.csv")
    with pytest.raises(InputError, match=r"shares 0 .*'k;taxon0'.*'xk;taxon0'"):
        train(features_of=tmp_path / "other.csv")


def test_the_file_of_features_counts_in_the_checksum(tmp_path):
    (data := tmp_path / "a.csv").write_text("a")
    (other := tmp_path / "b.csv").write_text("b")
    checksum = source_checksum(Source(path=str(data), features_of=str(other)))
    assert checksum.split() == [file_digest(data), file_digest(other)]


@pytest.mark.parametrize("map", ["sqrt", "log_share", "blend"])
def test_features_that_are_only_padded_with_zeros_count_as_absent(train, predict, map):
    train(map=map)
    new = cohort(1)
    assert list(predict(new)[0].predicted) == TRUTH
    written, said = predict(new.iloc[:, 25:].reindex(columns=TAXA, fill_value=0))
    assert written is None
    assert "15 of the model's 40 features" in said


def test_other_units_stop_a_model_of_z_scores(train, predict):
    train(map="zscore")
    assert list(predict(cohort(1))[0].predicted) == TRUTH
    assert "depends on scale" in predict(cohort(1) / 1000)[1]


def test_rows_that_were_transformed_are_called_unlike_the_training_rows(train, predict):
    train()
    assert "unlike" not in predict(cohort(1))[1]
    assert "40 of 40 rows are unlike the training rows" in predict(np.log1p(cohort(1)))[1]


def test_probabilities_and_familiarity_are_written_and_can_make_it_unsure(train, predict, tmp_path):
    train()
    new, model = cohort(1), SphereSVC.load(tmp_path / "model.npz")
    new.iloc[0], new.iloc[1] = new.mean().round(), np.arange(40)
    written = predict(new)[0]
    np.testing.assert_allclose(
        written[["probability_ill", "probability_well"]], model.predict_proba(new)
    )
    np.testing.assert_allclose(written.familiarity, model.familiarity(new))
    doubtful = predict(new, "--min-probability", "0.9")[0]
    assert list(doubtful.predicted[[0, 2, 3]]) == ["unsure", "ill", "well"]
    strange = predict(new, "--min-familiarity", "0.03")[0]
    assert list(strange.predicted == "unsure") == list(written.familiarity < 0.03)
    assert "familiarity of the guess" in strange.problem[1]
    assert "from 0 to 1" in predict(new, "--min-probability", "80")[1]


@pytest.mark.parametrize("in_second_file", [False, True])
def test_labels_score_the_new_cohort_with_exact_intervals(train, tmp_path, capsys, in_second_file):
    train()
    labels = pd.Series(["well", "", *TRUTH[2:]], cohort(1).index, name="truth")
    labels[::-1].to_csv(tmp_path / "labels.csv")
    (cohort(1) if in_second_file else cohort(1).join(labels)).to_csv(tmp_path / "new.csv")
    argv = ["predict", "model.npz", "new.csv", "--out", "p.csv", "--label", "truth"]
    argv += ["--labels", "labels.csv"] * in_second_file
    assert main([str(tmp_path / word) if "." in word else word for word in argv]) == 0
    ends, said = stats.binomtest(38, 39).proportion_ci(), capsys.readouterr().out
    assert f"accuracy 97.4% ({100 * ends.low:.1f} to {100 * ends.high:.1f})" in said
    assert "'well', 20 rows: sensitivity 95.0%" in said
    assert list(pd.read_csv(tmp_path / "p.csv").label.fillna("")) == list(labels)


def test_labels_in_other_words_or_none_at_all_are_refused(train, predict):
    train()
    assert "classes are 'ill'" in predict(cohort(1).assign(y=["a", "b"] * 20), "--label", "y")[1]
    assert "no labels named 'y'" in predict(cohort(1), "--label", "y")[1]


def test_a_model_of_format_1_says_what_it_lacks(tmp_path, capsys):
    argv = [
        "predict",
        str(FORMAT_1 / "models/documents.npz"),
        str(FORMAT_1 / "models/documents.txt"),
    ]
    argv += ["--out", str(tmp_path / "p.csv")]
    assert main([*argv, "--label", "class"]) == 0
    said = capsys.readouterr()
    assert "no probabilities or familiarity" in said.err
    assert "balanced accuracy" in said.out
    assert main([*argv, "--min-probability", "0.5"]) == 1


def test_a_true_zero_in_a_single_row_is_no_absent_feature(train, predict):
    train(cohort(0).iloc[:, :6])
    assert predict(cohort(1).iloc[:1, :6].assign(**{TAXA[0]: 0}))[0] is not None


def test_scoring_the_training_rows_is_called_flattering(train, tmp_path, capsys):
    train()
    argv = ["predict", *(str(tmp_path / name) for name in ("model.npz", "old.csv"))]
    assert main([*argv, "--out", str(tmp_path / "p.csv"), "--label", "class"]) == 0
    assert "40 of these rows trained the model" in capsys.readouterr().out


def test_labels_that_pandas_saved_as_fractions_are_the_model_s_classes():
    assert as_classes(["1.0", "", "2", "x"], ["0", "1"]) == ["1", "", "2", "x"]
