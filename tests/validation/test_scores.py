import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, balanced_accuracy_score, f1_score, roc_auc_score

from spherekernels.validation.rules import RESAMPLED
from spherekernels.validation.scores import fold_values, pooled_score

PEERS = {
    "accuracy": accuracy_score,
    "balanced_accuracy": balanced_accuracy_score,
    "macro_f1": lambda y, predicted: f1_score(y, predicted, average="macro"),
}


def predictions(label, predicted, fold, group=None, margin=np.nan):
    columns = {"label": label, "predicted": predicted, "fold": fold, "margin": margin}
    return pd.DataFrame(columns).assign(repeat=0, group=group).sort_values("fold", kind="stable")


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 10**6), st.sampled_from(list(PEERS)))
def test_a_score_is_that_of_all_rows_however_uneven_the_folds(seed, metric):
    rng = np.random.default_rng(seed)
    y, fold = np.arange(90) % 3, rng.choice(4, 90, p=[0.7, 0.1, 0.1, 0.1])
    predicted = np.where(rng.random(90) < 0.3 + 0.6 * (fold > 0), y, rng.integers(0, 3, 90))
    table = predictions(y, predicted, fold)
    assert pooled_score(table, metric) == pytest.approx(PEERS[metric](y, predicted))
    assert fold_values(table, metric).mean() == pytest.approx(PEERS[metric](y, predicted))


def test_margins_are_ranked_within_their_own_fold():
    rng = np.random.default_rng(0)
    y, fold = np.arange(60) % 2, np.repeat([0, 1], [40, 20])
    margin = y + rng.normal(size=60) + 100 * fold
    each = [roc_auc_score(y[fold == k], margin[fold == k]) for k in (0, 1)]
    found = pooled_score(predictions(y, y, fold, margin=margin), "roc_auc")
    assert found == pytest.approx(np.average(each, weights=[40, 20]))


def test_rows_that_are_right_or_wrong_together_count_as_their_groups():
    rng, covered = np.random.default_rng(0), {"grouped": 0, "ignored": 0}
    group = np.repeat(np.arange(30), 10)
    for _ in range(100):
        y = group % 2
        predicted = np.where((rng.random(30) < 0.7)[group], y, 1 - y)
        for name, groups in {"grouped": group, "ignored": None}.items():
            found = RESAMPLED.score(predictions(y, predicted, group % 5, groups), "accuracy")
            covered[name] += found.low <= 0.7 <= found.high
    assert covered["grouped"] >= 92
    assert covered["ignored"] < 70


def test_a_perfect_score_on_few_rows_is_not_certain():
    y = np.arange(20) % 2
    found = RESAMPLED.score(predictions(y, y, np.arange(20) % 5), "accuracy")
    assert found.low < 0.025 ** (1 / 20) < found.estimate == found.high == 1
