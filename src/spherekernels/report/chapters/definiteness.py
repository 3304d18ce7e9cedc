"""The chapter on positive definiteness: the Gram matrices' spectra, and kernel PCA."""

from collections.abc import Iterator
from typing import Any

from matplotlib.figure import Figure

from spherekernels.report.chapter import Cells, Chapter, Finding, by_row, plot
from spherekernels.report.colours import GREY, look
from spherekernels.report.marks import key, legend_above, name_rows
from spherekernels.report.scatter import Scatter
from spherekernels.report.style import ONE_COLUMN, TWO_COLUMNS, panels
from spherekernels.study.tables import Tables
from spherekernels.study.wording import listed, method_name, named, number, spelled

_FLOOR = 1e-6  # where a matrix with no negative eigenvalue at all is drawn
_MARKERS = {"wide": "o", "reference": "s", "narrow": "^", "none": "X"}


def _violations(tables: Tables) -> Iterator[Finding]:
    checks = tables["definiteness"]
    refuted = checks[checks.verdict == "indefinite"]
    evidence = [
        f"{spelled(kernel)}: indefinite on {listed(part.dataset)}, at the {listed(part.width)} "
        f"width; the lowest eigenvalue is {number(part.min_eigenvalue.min())}."
        for kernel, part in refuted.groupby("kernel", sort=False)
    ]
    selected = tables["svm"][tables["svm"].indefinite_folds > 0]
    evidence += [
        f"{spelled(kernel)}: indefinite at a width that an SVM selected, on {listed(part.dataset)}."
        for kernel, part in selected.groupby("kernel", sort=False)
    ]
    unsound = list(dict.fromkeys([*refuted.kernel, *selected.kernel]))
    if passed := [name for name in checks.kernel if name not in unsound]:
        evidence.append(f"{named(passed, 9)}: no eigenvalue below rounding error.")
    answer = "Yes, as far as the checks go: none gave similarities that contradict each other."
    if unsound:
        where = f"{len(refuted)} of the {len(checks)} tables checked"
        answer = (
            f"Not all: {named(unsound)} can give similarities that contradict each other "
            f"({where if len(refuted) else 'at widths that an SVM selected'}), so a saved model "
            f"never uses {'them' if len(unsound) > 1 else 'it'}."
        )
    question = "Are the measures of similarity sound (positive definite)?"
    yield Finding(question, answer, evidence)


@by_row("definiteness")
def _cells(row: Any) -> Cells:
    return {
        "map": spelled(row.map),
        "kernel": spelled(row.kernel),
        "width": row.width,
        "lowest eigenvalue": number(row.min_eigenvalue),
        "tolerance": number(row.tolerance, ".1e"),
        "negative mass": number(row.negative_mass, ".2g"),
        "verdict": row.verdict,
    }


@plot("definiteness")
def eigenvalues(tables: Tables) -> Figure:
    """The most negative eigenvalue of each Gram matrix, over the most that rounding could cause. A
    point in the shaded part refutes positive definiteness.
    """
    checks = tables["definiteness"]
    kernels = list(dict.fromkeys(checks.kernel))
    shifts = {"wide": -0.22, "reference": 0.0, "narrow": 0.22, "none": 0.0}
    groups = list(checks.groupby("dataset", sort=False))
    width = ONE_COLUMN if len(groups) == 1 else TWO_COLUMNS
    figure, axes = panels(len(groups), 0.5 + 0.24 * len(kernels), width=width, sharey=True)
    for ax, (dataset, part) in zip(axes, groups, strict=True):
        ax.axvspan(1, 1e12, color="#f3e9e2", linewidth=0)
        for (kernel, kind), rows in part.groupby(["kernel", "width"]):
            style = look(kernel)
            style.update(marker=_MARKERS[kind], mec="white", mew=0.3, ms=4.5)
            ratios = (-rows.min_eigenvalue / rows.tolerance).clip(lower=_FLOOR)
            ax.plot(ratios, [kernels.index(kernel) + shifts[kind]] * len(rows), ls="none", **style)
        ax.set(xscale="log", xlim=(_FLOOR / 8, 1e12))
        ax.set(title=dataset, xlabel="−(lowest eigenvalue) / tolerance")
        ax.set_xticks([_FLOOR, 1, 1e5, 1e10], ["≤ 10⁻⁶", "1", "10⁵", "10¹⁰"])
        ax.minorticks_off()
        name_rows(ax, [spelled(name) for name in kernels])
    names = {name: "no width" if name == "none" else name for name in _MARKERS}
    legend_above(figure, [key(names[w], marker=m, color=GREY) for w, m in _MARKERS.items()])
    return figure


@plot("kernel_pca", per_dataset=True, shows_rows=True)
def projections(tables: Tables) -> Figure:
    """Kernel PCA at the reference width: the two leading axes, and their share of the variance in
    the kernel's feature space. Of many classes, the most compact are named.
    """
    points = tables["kernel_pca"]
    scatter = Scatter(tables, points)
    groups = list(points.groupby(["map", "kernel"], sort=False))
    figure, axes = panels(len(groups), *((2.4, 2) if scatter.names_clusters else (1.7, 3)))
    for ax, ((map, kernel), part) in zip(axes, groups, strict=True):
        scatter.draw(ax, part, ink=2000)
        ax.set_title(f"{method_name(map, kernel)}: {part.explained.iloc[0]:.0%}")
    return scatter.explained(figure)


CHAPTER = Chapter(
    "definiteness",
    "Positive definiteness and kernel PCA",
    needs="definiteness",
    findings=[_violations],
    figures=[eigenvalues, projections],
    tables=[_cells],
)
