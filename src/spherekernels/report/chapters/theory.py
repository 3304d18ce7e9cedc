"""The chapter on the theory: its verdicts, and the figures of its claims about embeddings."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spherekernels.report.chapter import Chapter, Finding
from spherekernels.report.chapters import theory_density, theory_kernels
from spherekernels.report.chapters.theory_axes import Evidence, evidence_plot
from spherekernels.report.colours import GREY, look
from spherekernels.report.style import ONE_COLUMN, key, keys_for, legend_above, offsets, panels
from spherekernels.study.tables import Tables


def _claims(tables: Tables) -> Iterator[Finding]:
    claims = tables["claims"]
    failed = claims[claims.verdict != "holds"]
    answer = (
        f"{len(claims) - len(failed)} of its {len(claims)} claims hold within their tolerances."
    )
    yield Finding("Does the theory hold?", answer, [f"Fails: {text}" for text in failed.statement])


@evidence_plot
def claim_crowding(get: Evidence) -> Figure:
    """Separation is the median embedded distance of the middle third of pairs, over that of the
    nearest 2%. Each dot is a random start. The order of distances is shown beside it, and need not
    favour t-SNE.
    """
    figure, (tails, ratio, ranks) = panels(3, 1.8)
    distance = np.linspace(0, 5, 200)
    for name, tail in {"sne": np.exp(-(distance**2)), "tsne": 1 / (1 + distance**2)}.items():
        tails.plot(distance, tail, color=look(name)["color"])
    tails.set(xlabel="distance in the embedding", ylabel="similarity", title="the two tails")
    _strips(ratio, {"500 digits": get("separation")})
    ratio.set(ylabel="moderate over near distance", title="separation")
    ratio.set_ylim(0, 1.1 * ratio.get_ylim()[1])
    thirds = ("near", "moderate", "far")
    _strips(ranks, {name: get(f"spearman_{name}") for name in thirds})
    ranks.set(ylabel="Spearman's ρ", xlabel="third of the pairs", title="order of distances")
    legend_above(figure, keys_for(get("separation").kernel))
    return figure


@evidence_plot
def claim_local_optima(get: Evidence) -> Figure:
    """Four embeddings of 500 digits from random starts, and four by stochastic descent from one. A
    layout difference of 0 means equal but for turning and scaling. At the higher perplexity, early
    exaggeration can erase the start altogether and paths can meet, so the claim is about the lower.
    """
    figure, axes = panels(2, 1.8)
    causes = {"random\nstarts": "start", "stochastic\npaths": "path"}
    labels = {"kl": "KL over the lowest, less 1", "layout": "layout difference"}
    for ax, (measure, label) in zip(axes, labels.items(), strict=True):
        groups = {
            f"{name}\nperplexity {perplexity:g}": rows
            for name, cause in causes.items()
            for perplexity, rows in get(f"{cause}_{measure}").groupby("x")
        }
        _strips(ax, groups)
        ax.set_ylabel(label)
    legend_above(figure, keys_for(get("start_kl").kernel))
    return figure


@evidence_plot
def claim_own_variance(get: Evidence) -> Figure:
    """Three clusters whose spreads are 1, 4 and 16, embedded with one variance for all points and
    with a variance for each.
    """
    figure, (ax,) = panels(1, 2.0, width=ONE_COLUMN)
    for name, part in get("one_variance").groupby("kernel"):
        ax.plot(part.x, part.value, **look(name))
    for name, part in get("own_variance").groupby("kernel"):
        ax.plot(part.x, part.value, "--", color=look(name)["color"])
    ax.set_xscale("log", base=2)
    ax.xaxis.set_major_formatter("{x:g}")
    ax.set(xlabel="σ for all points", ylabel="10-neighbour recall")
    keys = keys_for(get("own_variance").kernel)
    legend_above(figure, [*keys, key("a σ per point", linestyle="--", color=GREY)])
    return figure


def _strips(ax: Axes, groups: dict[str, pd.DataFrame]) -> None:
    """Draw each group's values as a column of dots per method."""
    for place, rows in enumerate(groups.values()):
        shifts = offsets(sorted(rows.kernel), 0.6 / rows.kernel.nunique())
        for name, part in rows.groupby("kernel"):
            across = np.full(len(part), place + shifts[name])
            ax.plot(across, part.value, linestyle="none", alpha=0.75, **look(name))
    ax.set_xticks(range(len(groups)), list(groups))
    ax.set_xlim(-0.6, len(groups) - 0.4)


CHAPTER = Chapter(
    "theory",
    "Theory",
    needs="claims",
    findings=[_claims],
    figures=[
        *theory_kernels.FIGURES,
        *theory_density.FIGURES,
        claim_crowding,
        claim_local_optima,
        claim_own_variance,
    ],
    uses_data=False,
)
