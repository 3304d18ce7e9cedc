"""The chapter on the theory: whether its claims hold, and a figure of each one's evidence."""

import math
from collections.abc import Callable, Iterator
from functools import partial, wraps
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from spherekernels.report.chapter import Chapter, Finding, Plot, plot
from spherekernels.report.colours import GREY, GUIDE, INK, look
from spherekernels.report.marks import key, keys_for, legend_above, offsets
from spherekernels.report.style import ONE_COLUMN, panels
from spherekernels.study.tables import Tables
from spherekernels.study.wording import number

Evidence: TypeAlias = Callable[[str], pd.DataFrame]  # one claim's rows for a quantity

_DASHES = ("-", "--", ":")
_DIMENSIONS = (2, 3, 10, 64, 100, 768)  # each has a shade, so that all panels agree
_ROUNDING = 1e-16  # smaller errors, and exact zeros, are drawn here
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_HOLLOW: dict[str, Any] = {"linestyle": "", "mfc": "white", "markersize": 5.5, "mew": 0.6}


_FIGURES: list[Plot] = []


def _evidence_plot(draw: Callable[[Evidence], Figure]) -> None:
    """Add to `_FIGURES` a function claim_NAME that draws that claim's rows of the theory table."""

    @wraps(draw)
    def from_tables(tables: Tables) -> Figure | None:
        rows = tables["theory"][tables["theory"].claim == draw.__name__.removeprefix("claim_")]
        return draw(lambda quantity: rows[rows.quantity == quantity]) if len(rows) else None

    _FIGURES.append(plot("theory")(from_tables))


def _power_of_ten(value: float, _: object) -> str:
    exponent = round(math.log10(value))
    return f"{value:g}" if exponent in (0, 1) else "10" + str(exponent).translate(_RAISED)


def _log_scale(ax: Axes, which: str) -> None:
    """Make axes logarithmic, with plain labels and no minor ticks, which are slow to draw."""
    for name in which:
        ax.set(**{f"{name}scale": "log"})
        axis = getattr(ax, f"{name}axis")
        axis.set_major_locator(LogLocator(numticks=6))
        axis.set_major_formatter(FuncFormatter(_power_of_ten))
        axis.set_minor_locator(NullLocator())


def _by_dimension(ax: Axes, rows: pd.DataFrame, linestyle: str = "-") -> list[Line2D]:
    """Draw the sizes of errors, darker with n, for a logarithmic axis. Return the legend's keys."""
    keys = []
    for n, part in rows.groupby("n"):
        place = np.searchsorted(_DIMENSIONS, n)
        shade = colormaps["Oranges"](0.4 + 0.6 * place / len(_DIMENSIONS))
        style = {"color": shade, "marker": "os^DvPX"[place], "markersize": 3}
        ax.plot(part.x, part.value.abs().clip(lower=_ROUNDING), linestyle=linestyle, **style)
        keys.append(key(f"n = {n:,.0f}", linestyle="-", **style))
    return keys


@_evidence_plot
def profiles(get: Evidence) -> Figure:
    """The kernels at equal concentration c, and at equal t (vMF with κ = 1/2t); the geodesic
    Gaussian and the parametrix coincide. In high dimension heat is close to vMF at equal c, and far
    wider at equal t.
    """
    equal_c, equal_t = get("equal_c"), get("equal_t")
    groups = [*equal_c.groupby("n"), *equal_t.groupby("n")]
    figure, axes = panels(len(groups), 1.7, columns=4, sharey=True)
    for ax, (n, rows) in zip(axes, groups, strict=True):
        for place, (kernel, part) in enumerate(rows.groupby("kernel", sort=False)):
            # Staggered markers keep curves that coincide visible.
            ax.plot(part.x, part.value, markevery=(3 * place + 5, 15), **look(kernel))
        t, c = rows.t.iloc[0], rows.concentration.iloc[-1]
        ax.set_title(f"n = {n:.0f}, " + (f"c = {c:.2g}" if np.isnan(t) else f"t = {t:.2g}"))
        ax.set_xticks([0, math.pi / 2, math.pi], ["0", "π/2", "π"])
        ax.set_xlabel("angle θ")
    axes[0].set(ylabel="K", ylim=(-0.2, 1.05))
    legend_above(figure, keys_for(equal_c.kernel, linestyle="-"))
    return figure


@_evidence_plot
def claim_vmf_is_rbf(get: Evidence) -> Figure:
    """The vMF kernel's Gram entries against scikit-learn's Gaussian RBF of the chord, with the
    largest difference in each dimension.
    """
    figure, (entries, differences) = panels(2, 1.8)
    for (kernel, _), part in get("entry").groupby(["kernel", "concentration"]):
        style = {"linestyle": "", **look("vmf")} if kernel == "vmf" else {"color": INK}
        entries.plot(part.x, part.value, **style)
    widths = get("difference").groupby("concentration")
    title = "κ = " + ", ".join(f"{kappa:g}" for kappa, _ in widths)
    entries.set(title=title, xlabel="chord ‖x − y‖", ylabel="K")
    for dashes, (kappa, part) in zip(_DASHES, widths, strict=True):
        values = part.value.clip(lower=_ROUNDING)
        differences.plot(part.x, values, linestyle=dashes, label=f"κ = {kappa:g}", **look("vmf"))
    _log_scale(differences, "xy")
    differences.set(xlabel="dimension n", ylabel="largest difference")
    differences.legend(loc="center left", bbox_to_anchor=(1, 0.5), handlelength=3)
    legend_above(figure, [key("RBF, γ = κ/2", color=INK, linestyle="-"), *keys_for(["vmf"])])
    return figure


@_evidence_plot
def claim_geodesic_indefinite(get: Evidence) -> Figure:
    """200 random points refute the geodesic Gaussian only where it is wide; more points would reach
    further. Alternating weights on a great circle give a negative squared norm at every width
    tried, and some Schoenberg coefficients are negative.
    """
    figure, (search, certificate, norm, signs) = panels(4, 1.8, columns=2)
    _search_grid(search, get("refuted"), get("min_eigenvalue"))
    violation, points = get("log10_violation"), get("circle_points")
    certificate.plot(points.value, violation.value, **look("geodesic"))
    for kappa, m, size in list(zip(points.x, points.value, violation.value, strict=True))[-3:]:
        certificate.annotate(f"κ = {kappa:g}", (m, size), (4, 2), textcoords="offset points")
    certificate.set(title="certified eigenvalue λ < 0", ylabel="log₁₀(−λ)")
    certificate.set(xlabel="points on a great circle", xlim=(0, 1.25 * points.value.max()))
    certificate.margins(y=0.12)
    squared = get("squared_norm")
    exact = violation[violation.x.isin(squared.x)]
    norm.plot(exact.x, 10**exact.value, label="ball arithmetic", **GUIDE)
    norm.plot(squared.x, -squared.value, linestyle="", label="Gram matrix", **look("geodesic"))
    _log_scale(norm, "y")
    norm.set(title="a negative squared norm", xlabel="κ", ylabel="−‖f‖²")
    norm.legend()
    _coefficients(signs, get("coefficient"), get("rounding_error"), 3)
    widths = get("coefficient").groupby("kernel").concentration.first()
    keys = [key(f"{name}, c = {c:g}", **look(name)) for name, c in widths.items()]
    signs.legend(handles=[*keys, _negative_key()], loc="upper right")
    return figure


_negative_key = partial(key, "negative", color=GREY, marker="o", markerfacecolor="white")


def _search_grid(ax: Axes, refuted: pd.DataFrame, lowest: pd.DataFrame) -> None:
    values = lowest.pivot(index="n", columns="x", values="value")
    found = refuted.pivot(index="n", columns="x", values="value").to_numpy(bool)
    rows, columns = found.nonzero()
    ax.bar(columns, 0.92, 0.96, rows - 0.46, color=look("geodesic")["color"], alpha=0.35)
    for (y, x), value in np.ndenumerate(values.to_numpy()):
        text = number(value, ".1g").replace("e−0", "e−") if found[y, x] else "none"
        ax.text(x, y, text, ha="center", va="center", size=6, color=INK if found[y, x] else GREY)
    ax.set_xticks(range(values.shape[1]), [f"{kappa:g}" for kappa in values.columns])
    ax.set_yticks(range(len(values)), [f"{n:.0f}" for n in values.index])
    ax.set(xlim=(-0.5, values.shape[1] - 0.5), ylim=(-0.5, len(values) - 0.5))
    ax.set(title="lowest eigenvalue, 200 random points", xlabel="κ", ylabel="dimension n")


def _coefficients(ax: Axes, values: pd.DataFrame, errors: pd.DataFrame, n: float) -> None:
    """Draw the coefficients that stand clear of their rounding error. Negatives are hollow."""
    clear = values[(values.value.abs() > errors.value.to_numpy()) & (values.n == n)]
    for kernel, part in clear.groupby("kernel", sort=False):
        negative = part[part.value < 0]
        ax.plot(part.x, part.value.abs(), linewidth=0.6, **look(kernel))
        ax.plot(negative.x, -negative.value, **look(kernel), **_HOLLOW)
    _log_scale(ax, "y")
    ax.locator_params(axis="x", integer=True)
    ax.set(title=f"Schoenberg coefficients, n = {n:.0f}", xlabel="degree l", ylabel="size")


@_evidence_plot
def claim_heat_is_mercer(get: Evidence) -> Figure:
    """Schoenberg coefficients of the cosine kernel, and of heat and vMF at c = 2. At n = 3, inner
    products of explicit features converge to the heat kernel.
    """
    values = get("coefficient")
    figure, (*axes, features) = panels(values.n.nunique() + 1, 1.9)
    for ax, n in zip(axes, values.n.unique(), strict=True):
        _coefficients(ax, values, get("rounding_error"), n)
    for dashes, (t, part) in zip(_DASHES, get("feature_error").groupby("t"), strict=True):
        style = {"color": look("heat")["color"], "linestyle": dashes, "label": f"t = {t:g}"}
        features.plot(part.x, part.value.clip(lower=_ROUNDING), **style)
    _log_scale(features, "y")
    features.set(title="explicit features, n = 3", xlabel="highest degree")
    features.set_ylabel("largest |K − Φ·Φ|")
    features.legend(loc="upper right", borderaxespad=0, handlelength=1.5)
    features.set_xlim(right=1.3 * features.get_xlim()[1])
    legend_above(figure, [*keys_for(values.kernel), _negative_key()])
    return figure


@_evidence_plot
def claim_heat_near_vmf(get: Evidence) -> Figure:
    """The largest difference between the heat and vMF kernels of equal concentration. They differ
    most near c = 1, and much only in low dimension.
    """
    figure, (ax,) = panels(1, 2.1)
    keys, limit = _by_dimension(ax, get("gap")), get("narrow_limit")
    ax.plot(limit.x, limit.value, **GUIDE)
    _log_scale(ax, "xy")
    ax.set(xlabel="concentration c", ylabel="largest |heat − vMF|")
    legend_above(figure, [*keys, key("0.09/c", **GUIDE)])
    return figure


@_evidence_plot
def claim_heat_equation(get: Evidence) -> Figure:
    """How far the density G is from integrating to 1, from solving the heat equation and from
    obeying the semigroup law.
    """
    figure, axes = panels(3, 1.8, sharey=True)
    keys = {}
    titles = {
        "mass_error": "G integrates to 1",
        "equation_error": "∂G/∂t = ΔG, by finite differences",
        "semigroup_error": "G(s) ∗ G(t − s) = G(t)",
    }
    for ax, (quantity, title) in zip(axes, titles.items(), strict=True):
        keys[quantity] = _by_dimension(ax, get(quantity))
        ax.set(title=title, xlabel="time t")
        _log_scale(ax, "xy")
    axes[0].set_ylabel("relative error")
    legend_above(figure, keys["mass_error"])
    return figure


@_evidence_plot
def claim_uniform_limit(get: Evidence) -> Figure:
    """The largest relative distance of G from the uniform density 1/A, against the leading term
    n·exp(−(n−1)t).
    """
    figure, (ax,) = panels(1, 2.0)
    for _, part in get("leading_term").groupby("n"):
        ax.plot(part.x, part.value, **GUIDE)
    keys = _by_dimension(ax, get("distance"), linestyle="")
    _log_scale(ax, "y")
    ax.set(xlabel="(n − 1)t", ylabel="largest |A·G − 1|")
    legend_above(figure, [*keys, key("n·exp(−(n−1)t)", **GUIDE)])
    return figure


@_evidence_plot
def claim_euclidean_limit(get: Evidence) -> Figure:
    """The ratio of G to the Euclidean heat kernel leaves 1 at first order in t and second order in
    θ, and the time for which they agree shrinks like 1/n². The last panel checks the identities
    that the derivation uses.
    """
    figure, (time, angle, end, steps) = panels(4, 1.75, columns=2)
    keys = _by_dimension(time, get("error_in_t"))
    time.set(title="first order in t", xlabel="time t", ylabel="log ratio at θ = 0")
    _by_dimension(angle, get("error_in_angle"))
    angle.set(title="second order in θ", xlabel="angle θ", ylabel="rise of the log ratio")
    expected, measured = get("expected_breakdown"), get("breakdown")
    end.plot(expected.x, expected.value, label="6·ln 1.1 / ((n−1)(n−2))", **GUIDE)
    end.plot(measured.x, measured.value, linestyle="", label="measured", **look("heat"))
    end.set(title="where the ratio reaches 1.1", xlabel="dimension n", ylabel="time t")
    end.legend()
    identities = {"slope": "K′(1) from G(0; t)", "hypergeometric": "P as ₂F₁"}
    for (quantity, label), dashes, marker in zip(
        identities.items(), _DASHES[:2], "os", strict=True
    ):
        rows = get(quantity)
        errors = rows.value.clip(lower=_ROUNDING)
        steps.plot(rows.x, errors, color=INK, linestyle=dashes, marker=marker, label=label)
    steps.set(title="steps of the derivation", xlabel="dimension n", ylabel="error")
    for ax in (time, angle, end, steps):
        _log_scale(ax, "xy")
    steps.set_ylim(top=steps.get_ylim()[1] * 1e4)
    steps.legend(ncols=3, loc="upper center", columnspacing=0.8, handletextpad=0.3)
    legend_above(figure, keys)
    return figure


@_evidence_plot
def claim_brownian_motion(get: Evidence) -> Figure:
    """The angle travelled by simulated random walks on the sphere, against the density that G
    gives, at three times.
    """
    walks, formula, colour = get("walks"), get("formula"), look("heat")["color"]
    figure, axes = panels(walks.n.nunique(), 1.8)
    for ax, (n, rows) in zip(axes, walks.groupby("n"), strict=True):
        for _, part in rows.groupby("t"):
            ax.fill_between(part.x, part.value, step="mid", color=GREY, alpha=0.45, linewidth=0)
        for _, part in formula[formula.n == n].groupby("t"):
            ax.plot(part.x, part.value, color=colour, linewidth=0.8)
        times = ", ".join(f"{(n - 1) * t:.2g}" for t in rows.t.unique())
        ax.set(title=f"n = {n:.0f}; (n−1)t = {times}", xlabel="angle θ", ylim=(0, None))
    axes[0].set_ylabel("density of θ")
    keys = [key("random walks", color=GREY, marker="s"), key("heat", color=colour, linestyle="-")]
    legend_above(figure, keys)
    return figure


@_evidence_plot
def claim_parametrix_error(get: Evidence) -> Figure:
    """Each order of the parametrix gains one power of t. Once (n−2)t passes 3, orders 1 and 2
    (which overlap) rise with the angle, while the heat kernel falls.
    """
    errors, profile = get("error"), get("profile")
    figure, (*axes, rise) = panels(errors.n.nunique() + 1, 1.9)
    styles = [{"color": look("parametrix")["color"], "linestyle": dashes} for dashes in _DASHES]
    for ax, (n, rows) in zip(axes, errors.groupby("n"), strict=True):
        for order, part in rows.groupby("order"):
            ax.plot(part.x, part.value, **styles[int(order)])
        _log_scale(ax, "xy")
        ax.set(title=f"n = {n:.0f}, θ = 0.3", xlabel="time t", ylabel="relative error of G")
    for order, part in profile.groupby("order"):
        rise.plot(part.x, part.value, **styles[int(order)])
    heat, colour = profile[profile.kernel == "heat"], look("heat")["color"]
    rise.plot(heat.x, heat.value, color=colour)
    n, t = heat.n.iloc[0], heat.t.iloc[0]
    title = f"n = {n:.0f}, (n−2)t = {(n - 2) * t:.1f}"
    rise.set(title=title, xlabel="angle θ", ylabel="K", ylim=(-0.1, 3))
    keys = [key(f"parametrix, order {order}", **style) for order, style in enumerate(styles)]
    legend_above(figure, [*keys, key("heat", color=colour, linestyle="-")])
    return figure


@_evidence_plot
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


@_evidence_plot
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


@_evidence_plot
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


def _claims(tables: Tables) -> Iterator[Finding]:
    claims = tables["claims"]
    failed = claims[claims.verdict != "holds"]
    held = len(claims) - len(failed)
    answer = f"{held} of its {len(claims)} claims hold within their tolerances."
    yield Finding("Does the theory hold?", answer, [f"Fails: {text}" for text in failed.statement])


CHAPTER = Chapter(
    "theory", "Theory", "claims", findings=[_claims], figures=_FIGURES, uses_data=False
)
