"""What a reviewer asks of a model, from its predictions for rows that it never saw.

`predictions` is a table as in validation/scores.py. `probabilities` has a row for each of its
rows, and a column for each class.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, precision_recall_curve, roc_curve

from spherekernels.base.arrays import Array
from spherekernels.base.sampling import sample_rows
from spherekernels.study.contrasts import Contrast, contrast_table
from spherekernels.study.scored import Scored
from spherekernels.validation.intervals import wilson_interval
from spherekernels.validation.rules import Rule, ends, main_score
from spherekernels.validation.scores import pooled_score
from spherekernels.validation.targets import target_for

ROC, PRECISION_RECALL, CALIBRATION = "roc", "precision-recall", "calibration"
OBSERVED, COVERAGE = "observed", "coverage"
_MOST_DOTS = 2000
_POINTS_IN_ALL, _FEWEST_POINTS = 1000, 30  # of the curves of one kind, and of one curve
_MOST_BINS, _ROWS_PER_BIN = 10, 20
_TOP = 20  # columns, or a quarter of them if that is fewer


def headline(results: dict[str, Scored], metric: str) -> pd.DataFrame:
    """Return each method's score. The later ones also get the first's lead over them."""
    first, *others = results.values()
    table = pd.DataFrame(
        {
            "method": name,
            **main_score(result.predictions, metric, result.rule, in_words=True),
            **{
                key: pooled_score(result.predictions, key)
                for key in target_for(metric).side_metrics
            },
            "form": result.form,
        }
        for name, result in results.items()
    )
    leads = contrast_table([Contrast("baseline", first, other) for other in others], metric, True)
    leads = leads[["difference", "low", "high", "verdict"]].set_axis(table.index[1:])
    return table.join(
        leads.rename(columns={"difference": "lead", "low": "lead_low", "high": "lead_high"})
    )


def class_rates(
    predictions: pd.DataFrame, probabilities: pd.DataFrame | None, rule: Rule, metric: str = ""
) -> pd.DataFrame:
    """Return, for each class against the rest, its rates and areas with their 95% intervals."""
    repeats, rows = predictions["repeat"].nunique(), []
    for name in sorted(set(predictions.label)):
        is_own, is_called = predictions.label == name, predictions.predicted == name
        versus = predictions.assign(label=is_own, predicted=is_called)
        row = {"label": name, "rows": is_own.sum() // repeats}
        row["precision"] = is_own[is_called].mean()
        for rate, part in {"sensitivity": is_own, "specificity": ~is_own}.items():
            if part.any():
                row |= ends(rate, rule.score(versus[part], "accuracy"))
        if probabilities is not None and name in probabilities and not is_own.all():
            # Probabilities have one scale, so they are ranked across the folds.
            ranked = versus.assign(margin=probabilities[name].to_numpy())
            ranked = ranked.assign(fold=0) if rule.pools_folds else ranked
            # One quantity has one interval: where the AUC is the main `metric`, it is that.
            row |= ends(
                "auc", rule.score(predictions if metric == "roc_auc" else ranked, "roc_auc")
            )
            row["average_precision"] = average_precision_score(is_own, probabilities[name])
        rows.append(row)
    return pd.DataFrame(rows)


def curves(predictions: pd.DataFrame, probabilities: pd.DataFrame) -> pd.DataFrame:
    """Return each class's ROC and precision-recall curve, and one curve of calibration."""
    parts, most = [], max(_FEWEST_POINTS, _POINTS_IN_ALL // probabilities.shape[1])
    for name in sorted(set(predictions.label)):
        is_own, p = (predictions.label == name).to_numpy(), probabilities[name].to_numpy()
        if is_own.all():
            continue
        precision, recall, _ = precision_recall_curve(is_own, p, drop_intermediate=True)
        lines = {ROC: roc_curve(is_own, p)[:2], PRECISION_RECALL: (recall[:-1], precision[:-1])}
        for curve, (x, y) in lines.items():
            kept = np.unique(np.linspace(0, len(x) - 1, most).astype(int))
            parts.append(pd.DataFrame({"curve": curve, "label": name, "x": x[kept], "y": y[kept]}))
    return pd.concat([*parts, pd.DataFrame(_calibration(predictions, probabilities))])


def number_curves(predictions: pd.DataFrame, half_widths: pd.DataFrame) -> pd.DataFrame:
    """Return some rows' observed and predicted values, and the coverage at each column's level."""
    first = predictions[predictions["repeat"] == 0]
    dots = first.iloc[sample_rows(len(first), _MOST_DOTS, 0)]
    inside = half_widths.ge((predictions.observed - predictions.estimate).abs(), axis=0).mean()
    levels = [
        {"curve": COVERAGE, "x": level, **ends("y", wilson_interval(share, len(first), np.inf))}
        for level, share in inside.items()
    ]
    observed = pd.DataFrame({"curve": OBSERVED, "x": dots.observed, "y": dots.estimate})
    return pd.concat([observed, pd.DataFrame(levels)])


def drivers(folds: Sequence[pd.DataFrame], columns: Array) -> pd.DataFrame:
    """Return the columns by their mean influence over the folds, and how stable that is."""
    values = np.array([fold.influence for fold in folds])
    codes, names = pd.factorize(np.concatenate([fold.toward for fold in folds]))
    votes = np.zeros((len(columns), len(names)))
    np.add.at(votes, (np.tile(np.arange(len(columns)), len(folds)), codes), values.ravel())
    top = min(_TOP, max(1, len(columns) // 4))
    in_top = (values >= np.sort(values, axis=1)[:, [-top]]) & (values > 0)
    table = pd.DataFrame(
        {
            "column": columns,
            "influence": values.mean(axis=0),
            "influence_low": np.quantile(values, 0.25, axis=0),
            "influence_high": np.quantile(values, 0.75, axis=0),
            "toward": names[votes.argmax(axis=1)],
            "top": top,
            "share_in_top": in_top.mean(axis=0),
        }
    )
    return table[table.influence > 0].sort_values("influence", ascending=False, kind="stable")


def _calibration(predictions: pd.DataFrame, probabilities: pd.DataFrame) -> Iterator[dict]:
    """Yield, for bins of equal size, the probability that was stated and how often it came true.

    It is that of the first of two classes, and else that of the most probable one.
    """
    is_pair, repeats = probabilities.shape[1] == 2, predictions["repeat"].nunique()
    at = np.zeros(len(predictions), int) if is_pair else probabilities.to_numpy().argmax(axis=1)
    stated = probabilities.to_numpy()[np.arange(len(at)), at]
    came_true = predictions.label.to_numpy() == probabilities.columns.to_numpy()[at]
    bins = np.clip(len(at) // (repeats * _ROWS_PER_BIN), 1, _MOST_BINS)
    for rows in np.array_split(np.argsort(stated, kind="stable"), bins):
        found = wilson_interval(came_true[rows].mean(), len(rows) / repeats, np.inf)
        label = probabilities.columns[0] if is_pair else ""
        yield {"curve": CALIBRATION, "label": label, "x": stated[rows].mean(), **ends("y", found)}
