"""The chapter on embeddings: which method keeps what, in the plane and on the sphere."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from spherekernels.embedding.quality import mean_interval
from spherekernels.report.chapter import Chapter, Finding, ShownTable, plot
from spherekernels.report.colours import DARK_TO_LIGHT, look
from spherekernels.report.marks import keys_for, legend_above, name_rows, offsets
from spherekernels.report.scatter import Scatter
from spherekernels.report.style import panels
from spherekernels.study.tables import ALL_ROWS, OVERVIEW, SETTING, SPHERE, Tables
from spherekernels.study.wording import number, setting_name, spelled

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
_SPREAD = ("kl", "trustworthiness", "separation")


def _tails(tables: Tables) -> Iterator[Finding]:
    contrasts = tables["embedding_contrasts"]
    if contrasts.empty:
        return
    leads = [_clear_lead(row.difference, row.low, row.high) for row in contrasts.itertuples()]
    by_measure = pd.Series(leads).groupby(contrasts.measure.to_numpy()).agg(list)
    answer, *others = (
        f"In {words}, {_leader(by_measure[measure])}."
        for measure, (words, _) in _TAIL_MEASURES.items()
    )
    gap, *more = by_measure["recall_10"]
    if gap and not more:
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


def _leader(leads: list[float]) -> str:
    """Say which method is ahead, from t-SNE's clear lead on each data set."""
    wins = {"t-SNE": sum(lead > 0 for lead in leads), "SNE": sum(lead < 0 for lead in leads)}
    if not (ahead := [name for name in wins if wins[name]]):
        return "neither is ahead"
    where = f" on {wins[ahead[0]]} of {len(leads)} data sets" * (len(leads) > 1)
    return f"{ahead[0]} is ahead{where}" + f" and SNE on {wins['SNE']}" * (len(ahead) > 1)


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
    gaps = (starts[name] - starts[f"{name}_plane"] for name in ("recall_10", "spearman_all"))
    gap, order = (_clear_lead(*mean_interval(one.to_numpy(float))) for one in gaps)
    kept = "about as many nearest neighbours as"
    if gap:
        side = "more" if gap > 0 else "fewer"
        kept = f"{100 * abs(gap):.0f} {side} of every 100 nearest neighbours than"
    ordered = "better" if order > 0 else "less well" if order < 0 else "about as well"
    return f"keeps {kept} in the plane, and it orders all distances {ordered}"


def _clear_lead(mean: float, *ends: float) -> float:
    """Return the starts' mean gap, or 0 if the luck of the start could explain it."""
    low, high = np.nan_to_num(ends, nan=mean)
    return mean if low > LEAST_LEAD or high < -LEAST_LEAD else 0.0


def _remarks(tables: Tables) -> Iterator[str]:
    runs = tables["embedding"]
    for row in runs[runs.warning != ""].drop_duplicates(["dataset", "warning"]).itertuples():
        yield f"{row.dataset}, embedding: {row.warning}"


def _cells(tables: Tables) -> pd.DataFrame:
    """Return each setting's and method's means over the starts."""
    groups = tables["embedding"].groupby([*SETTING, "method"], sort=False)
    return pd.DataFrame(
        {
            "setting": setting_name(*setting),
            "method": spelled(method),
            **{name: number(runs[key].mean(), form) for key, (name, form) in _COLUMNS.items()},
        }
        for (*setting, method), runs in groups
    )


@plot("embedding", per_dataset=True, shows_rows=True)
def embeddings(tables: Tables) -> Figure:
    """The methods in a column have the same affinities, start and optimiser. Colours are the
    classes or the target, which the methods never see. Of many classes, the most compact are named.
    """
    points = tables["coordinates"]
    points = points[points.perplexity.isin(points.perplexity.iloc[:1])]
    points = points[~points.form.isin([ALL_ROWS, OVERVIEW, SPHERE])]
    runs = tables["embedding"].query("seed == 0").set_index(["method", *SETTING])
    scatter = Scatter(tables, points)
    groups = sorted(points.groupby(["method", *SETTING], sort=False), key=lambda group: group[0][0])
    settings = points.groupby(SETTING).ngroups
    columns = settings if settings > 1 else len(groups)
    height = 2.1 if settings > 1 else 2.8
    figure, axes = panels(len(groups), height + 0.5 * scatter.names_clusters, columns)
    for ax, ((method, affinity, form, perplexity), part) in zip(axes, groups, strict=True):
        scatter.draw(ax, part, ink=3000)
        trust = runs.trustworthiness[method, affinity, form, perplexity]
        title = f"{spelled(method)}, {setting_name(affinity, form)}"
        ax.set_title(f"{title}\ntrustworthiness {trust:.3f}")
    return scatter.explained(figure)


@plot("embedding", per_dataset=True, shows_rows=True)
def whole(tables: Tables) -> Figure | None:
    """One large picture by t-SNE. Where the comparison of methods takes a sample, every row can
    be embedded once more, from a PCA start. Where colours run out, a class's name stands at its
    densest place.
    """
    points = tables["coordinates"].query("method == 'tsne'")
    scatter, is_all = Scatter(tables, points), points.form == ALL_ROWS
    if not is_all.any() and not scatter.names_clusters:
        return None
    points = points[is_all] if is_all.any() else points.merge(points[SETTING].head(1))
    extent = "all " if is_all.any() else ""
    figure, (ax,) = panels(1, 6.2 if scatter.names_clusters else 4.6)
    scatter.draw(ax, points, ink=30_000)
    ax.set_title(f"t-SNE of {extent}{len(points):,} rows of {points.dataset.iloc[0]}")
    return scatter.explained(figure, cover=0.4)


@plot("coordinates", per_dataset=True, shows_rows=True)
def sphere(tables: Tables) -> Figure | None:
    """Each method in the plane, and on the sphere from the same affinities. The sphere is drawn in
    Hammer's equal-area projection, cut open where it has the fewest points: its left and right
    edges meet. It is no map of the Earth: it may be turned, mirrored and warped.
    ρ is the rank correlation of all distances with those in the data.
    """
    points = tables["coordinates"]
    on_sphere = points[points.form == SPHERE]
    if on_sphere.empty:
        return None
    shared = on_sphere[["affinity", "perplexity"]].head(1)
    points, runs = points.merge(shared), tables["embedding"].query("seed == 0").merge(shared)
    methods, scatter = sorted(set(on_sphere.method), reverse=True), Scatter(tables, points)
    figure, axes = panels(2 * len(methods), 2.3, columns=2, width_ratios=[1, 2])
    for ax, (method, form) in zip(axes, product(methods, ["standard", SPHERE]), strict=True):
        scatter.draw(ax, points[(points.method == method) & (points.form == form)], ink=4000)
        run = runs[(runs.method == method) & (runs.form == form)].iloc[0]
        ax.set_title(
            f"{spelled(method)} {'on the sphere' if form == SPHERE else 'in the plane'}\n"
            f"recall {run.recall_10:.2f}, ρ {number(run.spearman_all, '.2f')}"
        )
    return scatter.explained(figure)


@plot("embedding", per_dataset=True)
def spread(tables: Tables) -> Figure:
    """One dot per random start. KL can be compared only within a row, which shares one P."""
    runs = tables["embedding"]
    groups = list(runs.groupby(SETTING, sort=False))
    figure, axes = panels(len(_SPREAD), 0.4 + 0.26 * len(groups), sharey=True)
    shifts = offsets(sorted(runs.method), 0.64 / runs.method.nunique())
    for ax, measure in zip(axes, _SPREAD, strict=True):
        for place, (_, setting) in enumerate(groups):
            for method, part in setting.groupby("method"):
                down = np.full(len(part), place + shifts[method])
                ax.plot(part[measure], down, linestyle="none", alpha=0.7, **look(method))
        ax.set_xlabel(spelled(measure))
    name_rows(axes[0], [setting_name(*setting) for setting, _ in groups])
    legend_above(figure, keys_for(runs.method))
    return figure


@plot("shepard", per_dataset=True)
def descent(tables: Tables) -> Figure:
    """Shepard diagrams, darker where there are more pairs, and the KL during descent from each
    start. P is exaggerated for the first third of the steps.
    """
    bins, curves = tables["shepard"], tables["kl_curves"]
    figure, (*axes, steps) = panels(bins.method.nunique() + 1, 1.8)
    norm = LogNorm(1, max(2, bins["count"].max()))
    dataset = bins.dataset.iloc[0]
    for ax, (method, part) in zip(axes, bins.groupby("method"), strict=True):
        edges = [_edges(part[name]) for name in ("original", "embedded")]
        counts = np.histogram2d(part.original, part.embedded, edges, weights=part["count"])[0]
        shown = np.ma.masked_equal(counts.T, 0)
        mesh = ax.pcolormesh(*edges, shown, cmap=DARK_TO_LIGHT.reversed(), norm=norm)
        ax.set(title=f"{spelled(method)} of {dataset}", xlabel="distance in the data")
    axes[0].set_ylabel("distance in the embedding")
    figure.colorbar(mesh, ax=axes[-1], label="pairs", pad=0.02, format="%g").minorticks_off()
    for (method, _), part in curves.groupby(["method", "seed"]):
        steps.plot(part.iteration, part.kl, color=look(method)["color"], linewidth=0.8)
    steps.set(xlabel="step", ylabel="KL", ylim=(0, None))
    steps.legend(handles=keys_for(curves.method), handletextpad=0.2)
    return figure


def _edges(centres: pd.Series) -> np.ndarray:
    """Return the edges of equal bins that start at 0, from the centres that are in use."""
    used = np.unique(centres)
    width = min([2 * used[0], *np.diff(used)])
    return width * np.arange(round(used[-1] / width + 0.5) + 1)


CHAPTER = Chapter(
    "embedding",
    "SNE against t-SNE",
    needs="embedding",
    findings=[_tails, _spaces],
    remarks=[_remarks],
    figures=[embeddings, whole, sphere, spread, descent],
    tables=[ShownTable("embedding", _cells, latex=True, too_wide=["continuity", "k-NN", "radius"])],
)
