"""The chapter on embeddings: which method keeps what, in the plane and on the sphere."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from spherekernels.embedding.quality import mean_interval
from spherekernels.report.chapter import Chapter, Finding, ShownTable
from spherekernels.report.chapters.embedding_figures import FIGURES
from spherekernels.study.tables import SETTING, SPHERE, Tables
from spherekernels.study.wording import number, setting_name, spelled
from spherekernels.validation.intervals import BETTER, NO_DIFFERENCE, WORSE

# A lead counts if its whole interval is beyond this: all starts can end in one embedding.
LEAST_LEAD = 0.01
_TAIL_MEASURES = {
    "recall_10": ("keeping the ten nearest neighbours", "recall"),
    "separation": ("keeping moderate distances apart", "separation"),
    "spearman_far": ("ordering far distances", "far ρ"),
}
_COLUMNS = {
    "kl": ("KL", ".3f"),
    "trustworthiness": ("trust", ".3f"),
    "continuity": ("continuity", ".3f"),
    "recall_10": ("recall", ".2f"),
    "knn_accuracy": ("k-NN", ".3f"),
    "spearman_near": ("ρ near", ".2f"),
    "spearman_moderate": ("moderate", ".2f"),
    "spearman_far": ("far", ".2f"),
    "spearman_all": ("all", ".2f"),
    "separation": ("separation", ".1f"),
    "radius": ("radius", ".3g"),
}


def _tails(tables: Tables) -> Iterator[Finding]:
    contrasts = tables["embedding_contrasts"]
    if contrasts.empty:
        return
    low, high = (contrasts[end].fillna(contrasts.difference) for end in ("low", "high"))
    verdicts = np.select([low > LEAST_LEAD, high < -LEAST_LEAD], [BETTER, WORSE], NO_DIFFERENCE)
    by_measure = dict(list(contrasts.assign(verdict=verdicts).groupby("measure")))
    answer, *others = (
        f"In {words}, {_leader(by_measure[measure].verdict)}."
        for measure, (words, _) in _TAIL_MEASURES.items()
    )
    recall = by_measure["recall_10"]
    if len(recall) == 1 and recall.verdict.iloc[0] != NO_DIFFERENCE:
        gap = recall.difference.iloc[0]
        ahead, behind = ("t-SNE", "SNE") if gap > 0 else ("SNE", "t-SNE")
        kept = f"keeps {100 * abs(gap):.0f} more of every 100 nearest neighbours"
        answer = f"{ahead} is ahead: it {kept} than {behind} does."
    evidence = others + [
        f"{dataset}, t-SNE minus SNE: "
        + "; ".join(_tail_gap(row) for row in rows.itertuples() if row.measure in _TAIL_MEASURES)
        + "."
        for dataset, rows in contrasts.groupby("dataset", sort=False)
    ]
    yield Finding("Which picture of the data is more faithful, t-SNE or SNE?", answer, evidence)


def _leader(verdicts: pd.Series) -> str:
    """Say which method is ahead, from one verdict per data set."""
    wins = {"t-SNE": (verdicts == BETTER).sum(), "SNE": (verdicts == WORSE).sum()}
    ahead = [(name, count) for name, count in wins.items() if count]
    if not ahead:
        return "neither is ahead"
    if len(verdicts) == 1:
        return f"{ahead[0][0]} is ahead"
    first, *second = ahead
    rest = "".join(f" and {name} on {count}" for name, count in second)
    return f"{first[0]} is ahead on {first[1]} of {len(verdicts)} data sets{rest}"


def _tail_gap(row: Any) -> str:
    ends = "" if pd.isna(row.low) else f" ({number(row.low, '+.2f')} to {number(row.high, '+.2f')})"
    return f"{_TAIL_MEASURES[row.measure][1]} {number(row.difference, '+.2f')}{ends}"


def _spaces(tables: Tables) -> Iterator[Finding]:
    """Compare each embedding on the sphere with that in the plane from the same P and starts."""
    runs, keys = tables["embedding"], ["dataset", "method", "affinity", "perplexity"]
    if SPHERE not in set(runs.form):
        return
    sphere, plane = (runs[runs.form == form] for form in (SPHERE, "standard"))
    paired = sphere.merge(plane, on=[*keys, "seed"], suffixes=("", "_plane"))
    answers, evidence = [], []
    for (dataset, method, *_), starts in paired.groupby(keys, sort=False):
        mean = starts.mean(numeric_only=True)
        answers.append(f"On a sphere, {spelled(method)} of {dataset} {_against_the_plane(starts)}.")
        evidence.append(
            f"{dataset}, {spelled(method)}, sphere against plane: recall {mean.recall_10:.2f} "
            f"against {mean.recall_10_plane:.2f}; rank correlation of all distances "
            f"{number(mean.spearman_all, '.2f')} against {number(mean.spearman_all_plane, '.2f')}."
        )
    question = "Is the picture more faithful on a sphere than in the plane?"
    yield Finding(question, " ".join(answers), evidence)


def _against_the_plane(starts: pd.DataFrame) -> str:
    gap, order = (
        _clear_lead(starts[measure] - starts[f"{measure}_plane"])
        for measure in ("recall_10", "spearman_all")
    )
    kept = "about as many nearest neighbours as"
    if gap:
        side = "more" if gap > 0 else "fewer"
        kept = f"{100 * abs(gap):.0f} {side} of every 100 nearest neighbours than"
    ordered = "better" if order > 0 else "less well" if order < 0 else "about as well"
    return f"keeps {kept} in the plane, and it orders all distances {ordered}"


def _clear_lead(gaps: pd.Series) -> float:
    """Return the starts' mean gap, or 0 if the luck of the start could explain it."""
    mean, *ends = mean_interval(gaps.to_numpy(float))
    low, high = np.nan_to_num(ends, nan=mean)
    return mean if low > LEAST_LEAD or high < -LEAST_LEAD else 0.0


def _remarks(tables: Tables) -> Iterator[str]:
    runs = tables["embedding"]
    for row in runs[runs.warning != ""].drop_duplicates(["dataset", "warning"]).itertuples():
        yield f"{row.dataset}, embedding: {row.warning}"


def _cells(tables: Tables) -> pd.DataFrame:
    """Return each setting's and method's means over the starts."""
    return pd.DataFrame(
        {
            "setting": setting_name(*setting),
            "method": spelled(method),
            **{name: number(runs[key].mean(), form) for key, (name, form) in _COLUMNS.items()},
        }
        for (*setting, method), runs in tables["embedding"].groupby(
            [*SETTING, "method"], sort=False
        )
    )


CHAPTER = Chapter(
    "embedding",
    "SNE against t-SNE",
    needs="embedding",
    findings=[_tails, _spaces],
    remarks=[_remarks],
    figures=FIGURES,
    tables=[ShownTable("embedding", _cells, latex=True, too_wide=["continuity", "k-NN", "radius"])],
)
