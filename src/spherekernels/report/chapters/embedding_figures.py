"""The embeddings' figures: the pictures themselves, their spread over starts, and the descent."""

from itertools import product

import numpy as np
import pandas as pd
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from spherekernels.report.chapter import plot
from spherekernels.report.colours import DARK_TO_LIGHT, look
from spherekernels.report.scatter import Scatter
from spherekernels.report.style import keys_for, legend_above, name_rows, offsets, panels
from spherekernels.study.tables import ALL_ROWS, OVERVIEW, SETTING, SPHERE, Tables
from spherekernels.study.wording import number, setting_name, spelled

_SPREAD = ("kl", "trustworthiness", "separation")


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
        ax.set_title(
            f"{spelled(method)}, {setting_name(affinity, form)}\ntrustworthiness {trust:.3f}"
        )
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
    for ax, ((method, dataset), part) in zip(
        axes, bins.groupby(["method", "dataset"]), strict=True
    ):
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


FIGURES = [embeddings, whole, sphere, spread, descent]
