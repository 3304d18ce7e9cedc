"""What one method predicted for each row while it was held out, summed up over the repeats."""

import numpy as np
import pandas as pd

from spherekernels.study.tables import Tables
from spherekernels.study.wording import method_name, spelled


def held_out(tables: Tables) -> tuple[str, pd.DataFrame]:
    """Return a method's name and its predictions by id, for one data set.

    The method is the model, or without one the method with the best score. For classes, a row has
    its most frequent `predicted` class, that class's mean `probability`, and how many of its
    `repeats` were `wrong`. For a number, it has the mean `estimate`, `low` and `high`.
    """
    name, rows, scores = spelled("model"), tables["model_predictions"], tables["svm"]
    if rows.empty and len(tables["svm_predictions"]):
        best = scores.sort_values("score", ascending=False, kind="stable").head(1)
        name = method_name(best["map"].iloc[0], best.kernel.iloc[0])
        rows = best[["map", "kernel"]].merge(tables["svm_predictions"])
        rows = rows.reindex(columns=tables["model_predictions"].columns)
    if rows.empty:
        return "", pd.DataFrame()
    return name, _means(rows) if rows.estimate.notna().any() else _votes(rows)


def _means(rows: pd.DataFrame) -> pd.DataFrame:
    means = rows.groupby("id")[["estimate", "low", "high"]].mean()
    return means.replace([-np.inf, np.inf], np.nan)  # too few rows for an interval


def _votes(rows: pd.DataFrame) -> pd.DataFrame:
    votes = rows.groupby(["id", "predicted"]).probability.agg(votes="size", probability="mean")
    votes = votes.sort_values(["votes", "probability"], ascending=False).reset_index()
    mistakes = (rows.label != rows.predicted).groupby(rows.id).agg(wrong="sum", repeats="size")
    return votes.drop_duplicates("id").set_index("id").drop(columns="votes").join(mistakes)
