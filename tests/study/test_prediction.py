"""`load_model` and the command give one table, and both say when not to trust it."""

import re

import numpy as np
import pandas as pd
import pytest

from spherekernels import SphereSVC, load_model, read_dataset
from spherekernels.base.errors import InputError
from spherekernels.cli import main
from spherekernels.steps import save
from spherekernels.study.new_scores import rejection_report
from spherekernels.study.saved_model import SavedModel
from studies import run_steps

Y = np.array(["a", "b"])[np.arange(60) % 2]


def table_of(values):
    ids = pd.Index([f"s{k}" for k in range(len(values))], name="id")
    return pd.DataFrame(values, ids).add_prefix("c")


def prices(seed):
    markets = np.random.default_rng(0).normal(size=(2, 40))
    returns = markets[np.arange(60) % 2] + np.random.default_rng(seed).normal(size=(60, 40))
    return table_of(50 * np.exp(np.cumsum(returns / 100, axis=1)))


def reads(seed, depth):
    """The classes differ a little in the common taxa, and plainly in the rarest."""
    rng = np.random.default_rng(seed)
    shares = np.geomspace(1, 1e-5, 200) * rng.lognormal(0, 0.3, (60, 200))
    shares[Y == "a", :10] *= 2.5
    shares[Y == "a", 120:] /= 50
    return table_of(rng.multinomial(depth, shares / shares.sum(axis=1, keepdims=True)))


def trained(folder, table, **options):
    data = read_dataset(table.assign(**{"class": Y}), **options)
    SavedModel(SphereSVC("vmf").fit(data.X, data.y), data.columns, data.recipe).save(
        folder / "m.npz"
    )
    return folder / "m.npz"


def command(model, table, out):
    table.to_csv(new := model.with_name("new.csv"))
    return main(["predict", str(model), str(new), "--out", str(out)])


@pytest.fixture(scope="module")
def of_prices(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("prices"), prices(1), returns=True)


def test_a_file_and_a_data_frame_get_the_command_s_table(of_prices, tmp_path):
    assert command(of_prices, prices(2), tmp_path / "p.csv") == 0
    written = pd.read_csv(tmp_path / "p.csv").fillna({"problem": ""})
    assert list(written.predicted) == list(Y)
    for data in (of_prices.with_name("new.csv"), prices(2).iloc[:, ::-1]):
        pd.testing.assert_frame_equal(
            load_model(of_prices).predict(data), written, check_dtype=False
        )


def test_a_loaded_estimator_refuses_prices_and_takes_returns(of_prices):
    model = SphereSVC.load(of_prices)
    with pytest.raises(InputError, match="load_model"):
        model.predict(prices(2)[model.feature_names_in_])
    assert list(model.predict(np.log(prices(2)).diff(axis=1).iloc[:, 1:])) == list(Y)


def test_only_a_file_of_predictions_is_replaced(of_prices, tmp_path, capsys):
    prices(1).to_csv(training := tmp_path / "training.csv")
    before = training.read_bytes()
    assert command(of_prices, prices(2), training) == 1
    assert "no file of predictions" in capsys.readouterr().err
    assert training.read_bytes() == before
    for rows in (60, 30):
        assert command(of_prices, prices(2)[:rows], tmp_path / "p.csv") == 0
        assert len(pd.read_csv(tmp_path / "p.csv")) == rows


@pytest.mark.parametrize("has_signal", [False, True])
def test_the_study_s_verdict_on_a_guess_comes_with_its_predictions(tmp_path, capsys, has_signal):
    table = (
        reads(0, 10**5) if has_signal else table_of(np.random.default_rng(0).poisson(9, (60, 20)))
    )
    run_steps(tmp_path, table.to_numpy(), Y)
    save.run(trained(tmp_path, table), [*(tmp_path / "tables").iterdir()], tmp_path / "model.npz")
    assert command(tmp_path / "model.npz", table, tmp_path / "p.csv") == 0
    said = capsys.readouterr().err
    assert ("Do not rely on this model. Our model is no better" in said) != has_signal
    if not has_signal:
        with pytest.warns(UserWarning, match="Do not rely on this model"):
            load_model(tmp_path / "model.npz").predict(table)


@pytest.mark.filterwarnings("ignore:.*unlike the training rows")  # few reads are noisier
@pytest.mark.parametrize("coarse", [reads(1, 2000), (reads(1, 10**6) / 10**4).round(1)])
def test_thinned_or_rounded_rows_stop_it_and_the_named_cure_works(tmp_path, coarse):
    model = load_model(trained(tmp_path, reads(0, 10**6)))
    assert list(model.predict(reads(1, 10**6)).predicted) == list(Y)
    with pytest.raises(InputError, match="shallower, or rounded more") as stop:
        model.predict(coarse)
    least = float(re.search(r"--least-share ([^,]+),", str(stop.value))[1])
    cured = load_model(trained(tmp_path, reads(0, 10**6), least_share=least))
    assert np.mean(cured.predict(coarse).predicted == Y) > 0.9


def test_turning_rows_away_is_scored_by_kind():
    table = pd.DataFrame({"label": [*"aaaabbxxxxx", ""], "predicted": [*"aaabbaaabbaa"]})
    rejected = np.isin(np.arange(12), [3, 6, 7, 8, 11])
    text = rejection_report(table, rejected, ["a", "b"], {"familiarity": 0.05})
    found = re.findall(r"^ +(.*) ([\d.]+)% \(.*\) of (\d+) rows", text, flags=re.MULTILINE)
    assert found == [
        ("accuracy among the answered", "57.1", "7"),
        ("unknown kinds caught", "60.0", "5"),
        ("'x'", "60.0", "5"),
        ("false alarms", "16.7", "6"),
        ("'a'", "25.0", "4"),
        ("'b'", "0.0", "2"),
    ]


def test_labels_of_an_unknown_kind_bring_that_score(of_prices):
    new = prices(2).assign(kind=Y)
    new.iloc[:10, :40] = 50 * np.exp(np.random.default_rng(3).normal(0, 0.01, (10, 40)).cumsum(1))
    new.loc[new.index[:10], "kind"] = "other"
    table = load_model(of_prices).predict(new, label="kind")
    caught = np.mean(table.familiarity[:10] < 0.05)
    assert caught > 0.5
    assert f"unknown kinds caught {100 * caught:.1f}%" in table.attrs["scores"]
