import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_digits

from spherekernels import SphereSVC
from spherekernels.base.errors import InputError
from studies import ROOT

X, y = load_digits(return_X_y=True)
QUICK = {"width_steps": (0, 1), "costs": (1, 10)}


@pytest.fixture
def saved(tmp_path):
    SphereSVC(**QUICK).fit(X[:100], y[:100]).save(tmp_path / "model.npz")
    return tmp_path / "model.npz"


@pytest.mark.parametrize(
    ("options", "form", "labels"),
    [
        ({"kernel": "heat", "class_weight": {3: 2.0}}, np.asarray, y),
        ({"kernel": "vmf", "counts": "log1p", "idf": True}, sparse.csr_array, y.astype(str)),
        (
            {"kernel": "cosine", "map": "correlation"},
            lambda X: pd.DataFrame(X).add_prefix("é "),
            y > 4,
        ),
        ({"approximate": True, "landmarks": 15}, sparse.csr_array, y),
        ({"kernel": "geodesic", "map": "sqrt"}, np.asarray, y.astype(str).astype(object)),
    ],
)
def test_a_loaded_model_gives_exactly_the_fitted_one_s_answers(tmp_path, options, form, labels):
    fitted = SphereSVC(**QUICK, **options).fit(form(X[:120]), labels[:120])
    fitted.save(tmp_path / "m")
    loaded = SphereSVC.load(tmp_path / "m")
    for method in ("predict", "decision_function"):
        np.testing.assert_array_equal(*(getattr(m, method)(form(X)) for m in (loaded, fitted)))
    assert loaded.n_landmarks_ == options.get("landmarks")
    assert loaded.get_params() == fitted.get_params()
    assert loaded.cv_results_["params"] == fitted.cv_results_["params"]


def rewrite(path, **changes):
    with np.load(path) as file:
        arrays = dict(file)
    np.savez(path, **arrays | {name: change(arrays[name]) for name, change in changes.items()})


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:-300]),
        lambda path: path.write_bytes(path.read_bytes()[:9000] + b"x" + path.read_bytes()[9001:]),
        lambda path: np.savez(path, X=X),
        lambda path: rewrite(path, coefficients=lambda values: values[:, 1:]),
        lambda path: rewrite(path, classes=lambda values: values.astype(object)),
    ],
)
def test_a_damaged_file_is_refused(saved, damage):
    damage(saved)
    with pytest.raises(InputError, match=r"model\.npz is damaged"):
        SphereSVC.load(saved)


def test_a_newer_file_is_refused(saved):
    rewrite(saved, about=lambda text: json.dumps(json.loads(str(text)) | {"format_version": 99}))
    with pytest.raises(InputError, match=r"version 99.*Upgrade"):
        SphereSVC.load(saved)


def test_a_model_of_format_1_still_gives_its_answers():
    folder = ROOT / "tests/released/format_1"
    model, expected = SphereSVC.load(folder / "model.npz"), pd.read_csv(folder / "predictions.csv")
    rows = pd.read_csv(folder / "counts.csv")[model.feature_names_in_]
    assert list(model.predict(rows)) == list(expected.predicted)
    np.testing.assert_allclose(
        model.decision_function(rows), expected.filter(like="score_"), atol=1e-9
    )
