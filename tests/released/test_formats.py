"""What users have from each release still opens, and answers the same.

Commit fb29ac0 wrote format 1, and commit b275623 format 2.
"""

import json
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from released.recording import answers, counts, flags, signatures
from spherekernels import SphereRidge, SphereSVC, migrations
from spherekernels.cli import main
from spherekernels.study.config_file import read_config_file
from studies import resolved

FORMATS = [1, 2]
FOLDERS = {n: Path(__file__).with_name(f"format_{n}") for n in FORMATS}
INTERFACES = {n: json.loads((FOLDERS[n] / "interface.json").read_text()) for n in FORMATS}
ANSWERS = {n: dict(np.load(FOLDERS[n] / "pickles/answers.npz")) for n in FORMATS}
MODELS = [(n, path.stem) for n in FORMATS for path in sorted(FOLDERS[n].glob("models/*.npz"))]
PICKLES = sorted({(n, key.partition(".")[0]) for n in FORMATS for key in ANSWERS[n]})
CALLS = [(name, old) for n in FORMATS for name, old in INTERFACES[n]["signatures"].items()]

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def unpickled(number, name):
    return pickle.loads((FOLDERS[number] / f"pickles/{name}.pickle").read_bytes())


def is_kept(old, new):
    if isinstance(old, dict):
        return all(key in new and is_kept(old[key], new[key]) for key in old)
    return old == new


@pytest.mark.parametrize(("name", "old"), CALLS)
def test_every_call_still_binds(name, old):
    new = signatures()[name]
    names, old_names = ([parameter[0] for parameter in side] for side in (new, old))
    by_position = [parameter[:2] for parameter in old if parameter[1].startswith("POSITIONAL")]
    if name in ("SphereSVC.fit", "SphereRidge.fit"):  # groups and weights must now be named
        by_position = by_position[:3]
    assert [parameter[:2] for parameter in new[: len(by_position)]] == by_position
    assert set(old_names) <= set(names)
    added = [parameter for parameter in new if parameter[0] not in old_names]
    assert all(default is not None or kind.startswith("VAR") for _, kind, default in added)


@pytest.mark.parametrize("number", FORMATS)
def test_every_flag_is_still_there_with_its_choices(number):
    now = flags()
    for command, old in INTERFACES[number]["flags"].items():
        for flag, (action, choices) in old.items():
            assert now[command][flag][0] == action, flag
            assert set(choices) <= set(now[command][flag][1] or choices), flag


@pytest.mark.parametrize("number", FORMATS)
def test_a_stored_config_opens_whole(number, monkeypatch):
    monkeypatch.chdir(FOLDERS[number])
    stored = read_config_file("config.yaml")
    assert is_kept(stored, resolved(stored))


@pytest.mark.parametrize("number", FORMATS)
def test_every_config_key_keeps_its_value(number, monkeypatch):
    monkeypatch.chdir(FOLDERS[number] / "models")
    whole = INTERFACES[number]["config"]
    assert is_kept(whole, resolved(whole))


@pytest.mark.parametrize("resaved", [False, True])
@pytest.mark.parametrize(("number", "kind"), MODELS)
def test_a_saved_model_of_each_kind_predicts_as_it_did(number, kind, resaved, tmp_path):
    model, out = FOLDERS[number] / f"models/{kind}.npz", tmp_path / "answers.csv"
    (rows,) = (path for path in model.parent.glob(f"{kind}.*") if path != model)
    if resaved:
        estimator = SphereRidge if kind.startswith("ridge") else SphereSVC
        estimator.load(model).save(model := tmp_path / "again.npz")
    assert main(["predict", str(model), str(rows), "--out", str(out)]) == 0
    expected = pd.read_csv(FOLDERS[number] / f"models/{kind}-answers.csv")
    pd.testing.assert_frame_equal(
        pd.read_csv(out).iloc[:, : expected.shape[1]], expected, atol=1e-9
    )


@pytest.mark.parametrize(("number", "name"), PICKLES)
def test_a_pickle_answers_as_it_did_and_can_be_pickled_again(number, name):
    first = unpickled(number, name)
    keys = [key.partition(".")[2] for key in ANSWERS[number] if key.startswith(f"{name}.")]
    for thing in (first, pickle.loads(pickle.dumps(first))):
        found = answers(name, thing, keys)
        for key in keys:
            expected = ANSWERS[number][f"{name}.{key}"]
            if expected.dtype.kind != "f":
                assert_array_equal(found[key], expected)
            else:
                # t-SNE places new rows by a descent, which magnifies another processor's rounding.
                placed = name.startswith("tsne") and key == "transform"
                assert_allclose(found[key], expected, atol=1e-4 if placed else 1e-9)


def test_pickles_open_in_a_program_that_has_not_imported_the_package():
    names = ["dataset", "normalizer", "svc"]
    paths = [FOLDERS[1] / f"pickles/{name}.pickle" for name in names]
    code = "import pickle, sys; [pickle.load(open(path, 'rb')) for path in sys.argv[1:]]"
    subprocess.run([sys.executable, "-W", "ignore", "-c", code, *paths], check=True)


def test_no_module_but_the_migrations_names_a_release():
    package = Path(migrations.__file__).parent
    words = re.compile(r"(?i)\b(release|format)[ _]?[12]\b|earlier release")
    found = [path.name for path in package.rglob("*.py") if words.search(path.read_text())]
    assert found == ["migrations.py"]


@pytest.mark.parametrize("name", ["svc", "svc_unfitted", "tsne_heat", "sne", "normalizer"])
@pytest.mark.parametrize("number", FORMATS)
def test_a_pickled_estimator_can_be_cloned_and_fitted_anew(number, name):
    assert clone(unpickled(number, name)).fit(*counts(45, 2)).n_features_in_ == 9


@pytest.mark.parametrize("number", FORMATS)
def test_a_pickled_classifier_can_be_saved(number, tmp_path):
    (model := unpickled(number, "svc_idf")).save(tmp_path / "model.npz")
    X = counts(12, 1)[0]
    loaded = SphereSVC.load(tmp_path / "model.npz")
    # The pickle holds the kernel's table as another processor rounded it; the file makes it anew.
    assert_allclose(loaded.decision_function(X), model.decision_function(X), rtol=0, atol=1e-13)


def test_each_fixture_is_of_its_own_format():
    for number, kind in MODELS:
        about = json.loads(str(np.load(FOLDERS[number] / f"models/{kind}.npz")["about"]))
        assert about["format_version"] == number
    assert [sum(n == number for n, _ in MODELS) for number in FORMATS] == [5, 12]
