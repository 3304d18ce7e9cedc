"""Which rows a study keeps together when nobody has named a group."""

import numpy as np
import pytest

from spherekernels.base.errors import InputError
from spherekernels.read.options import ReadOptions
from spherekernels.report.contents import findings
from spherekernels.steps.dataset import grouped
from studies import dataset_of, run_steps

PERSON = np.arange(120) // 4
Y = np.array(["ill", "well"])[PERSON % 2]
NAMES = [first + last for first in ("Al", "Be", "Ca", "Do", "El") for last in "anortu"]


def counts(alike=PERSON, strength=1.0):
    """Rows with the same value of `alike` share a profile. The classes do not differ."""
    rng = np.random.default_rng(0)
    logs = strength * rng.normal(size=(120, 60))[alike] + 0.5 * rng.normal(size=(120, 60))
    return rng.poisson(np.exp(2 + logs))


def column_of(X, y=Y, group=None, **facts):
    """The column that the study groups by."""
    found = grouped(dataset_of(X, y, facts=facts), ReadOptions(group=group))[0]
    return found.roles.get("group")


def test_repeated_subjects_share_a_fold_and_coin_tosses_get_no_model(tmp_path):
    tables = run_steps(tmp_path, counts(), Y, auto_kernel="vmf", facts={"subject_id": PERSON})
    rows = tables["model_predictions"]
    assert (rows.groupby(rows.id.str[1:].astype(int) // 4).fold.nunique() == 1).all()
    (advice,) = findings(tables, opening=True)
    assert advice.answer.startswith("No model")
    assert "Rows of one 'subject_id' share a fold" in advice.evidence[0]


def test_subjects_are_found_under_any_name_by_their_alike_rows():
    codes = [f"K{k:02}" for k in PERSON]
    assert column_of(counts(), kennung=codes) == "kennung"
    assert column_of(counts(strength=0), kennung=codes) is None
    assert column_of(counts(), group="none", kennung=codes) is None


def test_a_column_in_doubt_stops_the_study_with_both_cures():
    with pytest.raises(
        InputError, match=r"'who' may mark repeated.*add --group with.*--group none"
    ):
        column_of(counts(), who=np.array(NAMES)[PERSON])


@pytest.mark.parametrize(
    ("name", "levels"),
    [("sex", 2), ("centre", 4), ("clinic", 6), ("subtype", 12), ("cell_type", 20)],
)
def test_a_sex_a_few_sites_or_a_sub_class_is_no_subject(name, levels):
    level = np.arange(120) % levels
    y = np.array(["ill", "well"])[level % 2 if "type" in name else PERSON % 2]
    assert column_of(counts(level), y, **{name: [f"{name[0]}{k}" for k in level]}) is None


def test_copies_share_a_fold_in_a_study(tmp_path):
    X = np.tile(counts(strength=0)[:60], (2, 1)) * np.repeat([1, 3], 60)[:, None]
    tables = run_steps(tmp_path, X, np.tile(Y[:60], 2), auto_kernel="vmf")
    rows = tables["model_predictions"]
    assert (rows.groupby(rows.id.str[1:].astype(int) % 60).fold.nunique() == 1).all()
    assert tables["plans"].sentence[0].endswith("Copies were kept in one fold.")
    assert findings(tables, opening=True)[0].answer.startswith("No model")


@pytest.mark.parametrize("y", [Y, (Y == "ill") + np.linspace(0, 0.1, 120)])
@pytest.mark.parametrize("cohorts", [2, 3])
def test_fewer_groups_than_folds_give_a_group_a_fold_and_a_model(tmp_path, cohorts, y):
    X = counts(strength=0) + 60 * np.outer(Y == "ill", np.arange(60) < 5)
    tables = run_steps(tmp_path, X, y, np.arange(120) % cohorts, "vmf", repeats=3)
    assert tables["model_folds"].test_rows.tolist() == [120 // cohorts] * cohorts
    assert findings(tables, opening=True)[0].answer.startswith("Use the sphere model")


def test_a_few_kinds_of_specimen_are_no_subjects_but_a_few_coded_specimens_are():
    kinds, codes = np.array([["stool", "saliva", "skin"], ["S1", "S2", "S3"]])[:, PERSON % 3]
    assert column_of(counts(strength=0), specimen=kinds) is None
    assert column_of(counts(strength=0), specimen=codes) == "specimen"
