"""The theory's figures on the heat kernel's density G."""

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
from spherekernels.report.style import key, legend_above, panels


@evidence_plot
def claim_heat_equation(get: Evidence) -> Figure:
    """How far the density G is from integrating to 1, from solving the heat equation and from
    obeying the semigroup law.
    """
    figure, axes = panels(3, 1.8, sharey=True)
    looks = dimension_looks(get("mass_error"))
    titles = {
        "mass_error": "G integrates to 1",
        "equation_error": "∂G/∂t = ΔG, by finite differences",
        "semigroup_error": "G(s) ∗ G(t − s) = G(t)",
    }
    for ax, (quantity, title) in zip(axes, titles.items(), strict=True):
        plot_by_dimension(ax, get(quantity), looks)
        ax.set(title=title, xlabel="time t")
    for ax in axes:
        log_scale(ax, "xy")
    axes[0].set_ylabel("relative error")
    legend_above(figure, dimension_keys(looks))
    return figure


@evidence_plot
def claim_uniform_limit(get: Evidence) -> Figure:
    """The largest relative distance of G from the uniform density 1/A, against the leading term
    n·exp(−(n−1)t).
    """
    figure, (ax,) = panels(1, 2.0)
    looks = dimension_looks(get("distance"))
    for _, part in get("leading_term").groupby("n"):
        ax.plot(part.x, part.value, **GUIDE)
    plot_by_dimension(ax, get("distance"), {n: {**s, "linestyle": ""} for n, s in looks.items()})
    log_scale(ax, "y")
    ax.set(xlabel="(n − 1)t", ylabel="largest |A·G − 1|")
    legend_above(figure, [*dimension_keys(looks), key("n·exp(−(n−1)t)", **GUIDE)])
    return figure


@evidence_plot
def claim_euclidean_limit(get: Evidence) -> Figure:
    """The ratio of G to the Euclidean heat kernel leaves 1 at first order in t and second order in
    θ, and the time for which they agree shrinks like 1/n². The last panel checks the identities
    that the derivation uses.
    """
    figure, (time, angle, end, steps) = panels(4, 1.75, columns=2)
    looks = dimension_looks(get("error_in_t"))
    plot_by_dimension(time, get("error_in_t"), looks)
    time.set(title="first order in t", xlabel="time t", ylabel="log ratio at θ = 0")
    plot_by_dimension(angle, get("error_in_angle"), looks)
    angle.set(title="second order in θ", xlabel="angle θ", ylabel="rise of the log ratio")
    expected, measured = get("expected_breakdown"), get("breakdown")
    end.plot(expected.x, expected.value, label="6·ln 1.1 / ((n−1)(n−2))", **GUIDE)
    end.plot(measured.x, measured.value, linestyle="", label="measured", **look("heat"))
    end.set(title="where the ratio reaches 1.1", xlabel="dimension n", ylabel="time t")
    end.legend()
    identities = {"slope": "K′(1) from G(0; t)", "hypergeometric": "P as ₂F₁"}
    for (quantity, label), dashes, marker in zip(identities.items(), DASHES[:2], "os", strict=True):
        rows = get(quantity)
        errors = rows.value.clip(lower=ROUNDING)
        steps.plot(rows.x, errors, color=INK, linestyle=dashes, marker=marker, label=label)
    steps.set(title="steps of the derivation", xlabel="dimension n", ylabel="error")
    for ax in (time, angle, end, steps):
        log_scale(ax, "xy")
    steps.set_ylim(top=steps.get_ylim()[1] * 1e4)
    steps.legend(ncols=3, loc="upper center", columnspacing=0.8, handletextpad=0.3)
    legend_above(figure, dimension_keys(looks))
    return figure


@evidence_plot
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


@evidence_plot
def claim_parametrix_error(get: Evidence) -> Figure:
    """Each order of the parametrix gains one power of t. Once (n−2)t passes 3, orders 1 and 2
    (which overlap) rise with the angle, while the heat kernel falls.
    """
    errors, profile = get("error"), get("profile")
    figure, (*axes, rise) = panels(errors.n.nunique() + 1, 1.9)
    styles = [{"color": look("parametrix")["color"], "linestyle": dashes} for dashes in DASHES]
    for ax, (n, rows) in zip(axes, errors.groupby("n"), strict=True):
        for order, part in rows.groupby("order"):
            ax.plot(part.x, part.value, **styles[int(order)])
        log_scale(ax, "xy")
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


FIGURES = [
    claim_heat_equation,
    claim_uniform_limit,
    claim_euclidean_limit,
    claim_brownian_motion,
    claim_parametrix_error,
]
