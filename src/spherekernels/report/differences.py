"""How a fresh run's tables differ from stored ones, beyond what another machine may cause."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from spherekernels.report.chapters.embedding import LEAST_LEAD
from spherekernels.study.tables import SETTING, Tables
from spherekernels.validation.intervals import IDENTICAL, NO_DIFFERENCE, Interval

Row: TypeAlias = dict[str, Any]

_METHOD = ["dataset", "map", "kernel"]
_SCORE = (0.005, 0.0)  # a row on the boundary may flip, and with it a fold's choice
_LOOSE = (0.01, 0.0)
_EXACT = (1e-9, 1e-6)


@dataclass(frozen=True)
class Rule:
    """Rows are matched by `keys`. A tolerance is (absolute, relative); None asks for equality.

    A small effect can reverse within any tolerance, so `findings` compares what the published
    and the fresh row conclude.
    """

    keys: list[str]
    tolerances: dict[str, tuple[float, float] | None]
    findings: Callable[[Row, Row], Iterator[str]] = lambda old, new: iter(())


def _changed_verdict(old: Row, new: Row, estimate: str, low: str, high: str) -> Iterator[str]:
    """Yield a change in whether an interval excludes zero, unless both all but end there."""
    was, now = (Interval(row[estimate], row[low], row[high]) for row in (old, new))
    margin = min(_SCORE[0], (was.high - was.low) / 8)
    is_borderline = all(min(abs(one.low), abs(one.high)) < margin for one in (was, now))
    if was.verdict != now.verdict and not is_borderline:
        yield f"the interval of {estimate} says {now.verdict}, and was published as {was.verdict}"


def _contrast(old: Row, new: Row) -> Iterator[str]:
    yield from _changed_verdict(old, new, "difference", "low", "high")
    follows = Interval(new["difference"], new["low"], new["high"]).verdict
    if follows == NO_DIFFERENCE and new["disagreement"] == new["difference"] == 0:
        follows = IDENTICAL
    if new["verdict"] not in (old["verdict"], follows):
        yield f"verdict is {new['verdict']}, and was published as {old['verdict']}"


def _protocol(old: Row, new: Row) -> Iterator[str]:
    for name in ("flattery", "lead"):
        yield from _changed_verdict(old, new, name, f"{name}_low", f"{name}_high")


def _indefiniteness(old: Row, new: Row) -> Iterator[str]:
    was, now = old["indefinite_folds"], new["indefinite_folds"]
    if (was > 0) != (now > 0):
        yield f"indefinite_folds is {now}, and was published as {was}"


def _least_eigenvalue(old: Row, new: Row) -> Iterator[str]:
    """Allow for the matrix's own bound on rounding, which grows with the size of its entries."""
    was, now = old["min_eigenvalue"], new["min_eigenvalue"]
    if not np.isclose(now, was, _EXACT[1], 1e-8 + old["tolerance"]):
        yield f"min_eigenvalue is {now}, and was published as {was}"


def _embedding_contrast(old: Row, new: Row) -> Iterator[str]:
    """Hold t-SNE's lead over SNE to the luck of the starts, which its intervals measure."""
    was, now = old["difference"], new["difference"]
    luck = math.hypot(*np.nan_to_num([row["high"] - row["low"] for row in (old, new)]))
    if not np.isclose(now, was, 0, LEAST_LEAD / 2 + luck, equal_nan=True):
        yield f"difference is {now}, and was published as {was}"
    elif any(
        (one["low"] > LEAST_LEAD and other["difference"] < LEAST_LEAD / 2)
        or (one["high"] < -LEAST_LEAD and other["difference"] > -LEAST_LEAD / 2)
        for one, other in ((old, new), (new, old))
    ):
        yield f"difference is {now}, and was published as {was}: only one of them is a lead"


RULES = {
    "datasets": Rule(["dataset"], dict.fromkeys(["rows", "columns", "classes", "checksum"])),
    "svm": Rule(
        _METHOD,
        {
            "accuracy": _SCORE,
            "balanced_accuracy": _LOOSE,
            "r2": _SCORE,
            "indefinite_folds": (2, 0.0),
        },
        _indefiniteness,
    ),
    "headline": Rule(
        ["dataset", "method"], {"score": _SCORE, "score_low": _LOOSE, "score_high": _LOOSE}
    ),
    "contrasts": Rule(
        [*_METHOD, "rival_map", "rival_kernel"],
        {
            "difference": _SCORE,
            "low": _LOOSE,
            "high": _LOOSE,
            "heat_vmf_gap": (0.001, 0.5),
            "disagreement": _LOOSE,
        },
        _contrast,
    ),
    "learning_curves": Rule(
        [*_METHOD, "rows_per_class"], {"accuracy": _LOOSE, "balanced_accuracy": _LOOSE}
    ),
    "protocols": Rule(
        _METHOD,
        {
            **dict.fromkeys(["best_cv", "nested_same_grid", "flattery", "lead"], _SCORE),
            **dict.fromkeys(["flattery_low", "flattery_high", "lead_low", "lead_high"], _LOOSE),
        },
        _protocol,
    ),
    "definiteness": Rule(
        [*_METHOD, "width"],
        {"max_eigenvalue": _EXACT, "t": _EXACT, "verdict": None},
        _least_eigenvalue,
    ),
    # Descent is chaotic, so only the mean quality over the starts is compared.
    "embedding": Rule(
        ["dataset", "method", *SETTING],
        {
            "kl": (0.02, 0.1),
            "trustworthiness": (0.02, 0.0),
            "recall_10": (0.03, 0.0),
            "separation": (0.0, 0.15),
            "spearman_moderate": (0.1, 0.0),
            "spearman_far": (0.15, 0.0),
        },
    ),
    "embedding_contrasts": Rule(["dataset", "measure"], {}, _embedding_contrast),
    "distances": Rule(
        ["dataset", "km_from"], {"skill": _LOOSE, "coverage": _LOOSE, "verdict": None}
    ),
    "cluster_names": Rule(["dataset", "cluster"], {"rows": (3, 0.0), "stability": (0.1, 0.0)}),
    "claims": Rule(["claim"], {"verdict": None}),
}


def differences(published: Tables, fresh: Tables) -> Iterator[str]:
    """Yield a sentence for each row that one side lacks, each value out of tolerance, and each
    finding that has changed.
    """
    for name, rule in RULES.items():
        for sentence in table_differences(rule, published[name], fresh[name]):
            yield f"{name}.csv, {sentence}"


def table_differences(rule: Rule, published: pd.DataFrame, fresh: pd.DataFrame) -> Iterator[str]:
    old, new = _by_key(published, rule), _by_key(fresh, rule)
    for key in [*old, *(key for key in new if key not in old)]:
        place = " ".join(map(str, key))
        if key not in old or key not in new:
            yield f"{place}: only in the {'published tables' if key in old else 'fresh run'}"
            continue
        found = [*_out_of_tolerance(old[key], new[key], rule)]
        for sentence in found or rule.findings(old[key], new[key]):
            yield f"{place}: {sentence}"


def _out_of_tolerance(old: Row, new: Row, rule: Rule) -> Iterator[str]:
    for column, tolerance in rule.tolerances.items():
        was, now = old[column], new[column]
        if tolerance is None:
            same = was == now
        else:
            same = np.isclose(now, was, tolerance[1], tolerance[0], equal_nan=True)
        if not same:
            yield f"{column} is {now}, and was published as {was}"


def _by_key(table: pd.DataFrame, rule: Rule) -> dict[tuple, Row]:
    """Return one row for each key: the mean of what has a tolerance, and else the first value."""
    others = [column for column in table if column not in rule.keys]
    how = {column: "mean" if rule.tolerances.get(column) else "first" for column in others}
    grouped = table.groupby(rule.keys, sort=False).agg(how)
    return {
        key if isinstance(key, tuple) else (key,): row
        for key, row in grouped.to_dict("index").items()
    }
