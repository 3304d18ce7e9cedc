"""The theory's figures on the kernels' shapes and their definiteness."""

import math
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spherekernels.report.chapters.theory_axes import (
    DASHES,
    GUIDE,
    ROUNDING,
    Evidence,
    dimension_keys,
    dimension_looks,
    evidence_plot,
    log_scale,
    plot_by_dimension,
)
from spherekernels.report.colours import GREY, INK, look
from spherekernels.report.style import key, keys_for, legend_above, panels

_HOLLOW: dict[str, Any] = {"linestyle": "", "mfc": "white", "markersize": 5.5, "mew": 0.6}


@evidence_plot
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


@evidence_plot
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
    for dashes, (kappa, part) in zip(DASHES, widths, strict=True):
        values = part.value.clip(lower=ROUNDING)
        differences.plot(part.x, values, linestyle=dashes, label=f"κ = {kappa:g}", **look("vmf"))
    log_scale(differences, "xy")
    differences.set(xlabel="dimension n", ylabel="largest difference")
    differences.legend(loc="center left", bbox_to_anchor=(1, 0.5), handlelength=3)
    legend_above(figure, [key("RBF, γ = κ/2", color=INK, linestyle="-"), *keys_for(["vmf"])])
    return figure


@evidence_plot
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
    log_scale(norm, "y")
    norm.set(title="a negative squared norm", xlabel="κ", ylabel="−‖f‖²")
    norm.legend()
    _coefficients(signs, get("coefficient"), get("rounding_error"), 3)
    widths = get("coefficient").groupby("kernel").concentration.first()
    keys = [key(f"{name}, c = {c:g}", **look(name)) for name, c in widths.items()]
    signs.legend(handles=[*keys, _negative_key()], loc="upper right")
    return figure


_negative_key = partial(key, "negative", color=GREY, marker="o", markerfacecolor="white")


def _search_grid(ax: Axes, refuted: pd.DataFrame, lowest: pd.DataFrame) -> None:
    found, values = (
        rows.pivot(index="n", columns="x", values="value") for rows in (refuted, lowest)
    )
    for (row, column), value in np.ndenumerate(values.to_numpy()):
        if found.iloc[row, column]:
            text = f"{value:.1g}".replace("e-0", "e-").replace("-", "−")
            colour = look("geodesic")["color"]
            ax.bar(column, 0.92, 0.96, row - 0.46, color=colour, alpha=0.35, linewidth=0)
        else:
            text = "none"
        shade = GREY if text == "none" else INK
        ax.text(column, row, text, ha="center", va="center", fontsize=6, color=shade)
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
    log_scale(ax, "y")
    ax.locator_params(axis="x", integer=True)
    ax.set(title=f"Schoenberg coefficients, n = {n:.0f}", xlabel="degree l", ylabel="size")


@evidence_plot
def claim_heat_is_mercer(get: Evidence) -> Figure:
    """Schoenberg coefficients of the cosine kernel, and of heat and vMF at c = 2. At n = 3, inner
    products of explicit features converge to the heat kernel.
    """
    values = get("coefficient")
    figure, (*axes, features) = panels(values.n.nunique() + 1, 1.9)
    for ax, n in zip(axes, values.n.unique(), strict=True):
        _coefficients(ax, values, get("rounding_error"), n)
    for dashes, (t, part) in zip(DASHES, get("feature_error").groupby("t"), strict=True):
        style = {"color": look("heat")["color"], "linestyle": dashes, "label": f"t = {t:g}"}
        features.plot(part.x, part.value.clip(lower=ROUNDING), **style)
    log_scale(features, "y")
    features.set(
        title="explicit features, n = 3", xlabel="highest degree", ylabel="largest |K − Φ·Φ|"
    )
    features.legend(loc="upper right", borderaxespad=0, handlelength=1.5)
    features.set_xlim(right=1.3 * features.get_xlim()[1])
    legend_above(figure, [*keys_for(values.kernel), _negative_key()])
    return figure


@evidence_plot
def claim_heat_near_vmf(get: Evidence) -> Figure:
    """The largest difference between the heat and vMF kernels of equal concentration. They differ
    most near c = 1, and much only in low dimension.
    """
    figure, (ax,) = panels(1, 2.1)
    looks, limit = dimension_looks(get("gap")), get("narrow_limit")
    plot_by_dimension(ax, get("gap"), looks)
    ax.plot(limit.x, limit.value, **GUIDE)
    log_scale(ax, "xy")
    ax.set(xlabel="concentration c", ylabel="largest |heat − vMF|")
    legend_above(figure, [*dimension_keys(looks), key("0.09/c", **GUIDE)])
    return figure


FIGURES = [
    profiles,
    claim_vmf_is_rbf,
    claim_geodesic_indefinite,
    claim_heat_is_mercer,
    claim_heat_near_vmf,
]
