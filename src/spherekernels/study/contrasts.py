"""The paired contrasts between the methods of one data set."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from spherekernels.kernels.registry import KERNELS
from spherekernels.maps.views import FLAT_MAPS
from spherekernels.study.scored import Scored
from spherekernels.validation.intervals import ALPHA, IDENTICAL, Interval
from spherekernels.validation.rules import Pair
from spherekernels.validation.targets import target_for


@dataclass(frozen=True)
class Contrast:
    effect: str
    ours: Scored
    theirs: Scored


def planned(results: list[Scored]) -> list[Contrast]:
    """Return the pairs to test. They follow from what the methods declare, and from no score.

    A pair of kernel SVMs changes the map or the kernel, never both. Each baseline meets the main
    map's leading kernel: the first of the registry that runs there.
    """
    svms = {(r.method.map, r.method.name): r for r in reversed(results) if r.method.family}
    maps = [r.method.map for r in results if r.method.family and r.method.family.on_sphere]
    pairs = [pair for map in dict.fromkeys(maps) for pair in _pairs_under(map, maps, svms)]
    leads = _by_rank(svms, maps[0]) if maps else list(reversed(svms.values()))
    baselines = [result for result in results if result.method.family is None]
    return pairs + [Contrast("baseline", lead, other) for lead in leads[:1] for other in baselines]


def _by_rank(svms: dict[tuple[str, str], Scored], map: str) -> list[Scored]:
    order = list(KERNELS)
    under = [result for (other, _), result in reversed(svms.items()) if other == map]
    return sorted(under, key=lambda r: [*order, r.method.name].index(r.method.name))


def _pairs_under(
    map: str, maps: list[str], svms: dict[tuple[str, str], Scored]
) -> Iterator[Contrast]:
    ranked = [(r, r.method.family) for r in _by_rank(svms, map) if r.method.family]
    wanted = [
        ("map", result, (flat, family.flat_twin))
        for result, family in ranked
        for flat in (FLAT_MAPS if family.judges_maps else ["none"])
        if family.flat_twin
    ]
    wanted += [
        ("map", result, (other, family.name))
        for result, family in ranked
        for other in list(dict.fromkeys(maps))[1:]
        if family.judges_maps and map == maps[0]
    ]
    wanted += [
        ("kernel", result, (map, rival))
        for result, family in ranked
        for rival in family.rivals
        if rival != family.name and (map, KERNELS[rival].same_as) not in svms
    ]
    return (Contrast(effect, ours, svms[rival]) for effect, ours, rival in wanted if rival in svms)


def contrast_table(pairs: list[Contrast], metric: str, keep_metric: bool = False) -> pd.DataFrame:
    """Return one row per pair. The intervals hold together at 95% (Bonferroni).

    On a fixed split, classifiers are compared in accuracy, unless `keep_metric`.
    """
    rows = [_test(pair, metric, ALPHA / len(pairs), keep_metric) for pair in pairs]
    return pd.DataFrame(rows, columns=None if rows else ["difference", "low", "high", "verdict"])


def _test(pair: Contrast, metric: str, alpha: float, keep_metric: bool) -> dict[str, Any]:
    ours, theirs = pair.ours, pair.theirs
    predictions = ours.predictions, theirs.predictions
    found = ours.rule.difference(Pair(*predictions, ours.folds, metric, keep_metric), alpha)
    differ, interval = target_for(metric).differ(*predictions), found.interval
    # Margins may rank the rows differently, though the classes are the same.
    if identical := not differ.any() and (metric != "roc_auc" or interval.estimate == 0):
        interval = interval if interval.estimate == 0 else Interval(0.0, 0.0, 0.0)
    has_gap = theirs.method.name == "vmf" and "heat_vmf_gap" in ours.folds
    return {
        "effect": pair.effect,
        "map": ours.method.map,
        "kernel": ours.method.name,
        "rival_map": theirs.method.map,
        "rival_kernel": theirs.method.name,
        "metric": found.metric,
        "difference": interval.estimate,
        "low": interval.low,
        "high": interval.high,
        "verdict": IDENTICAL if identical else interval.verdict,
        "disagreement": differ.mean(),
        "test": found.test,
        "heat_vmf_gap": ours.folds.heat_vmf_gap.max() if has_gap else np.nan,
    }
