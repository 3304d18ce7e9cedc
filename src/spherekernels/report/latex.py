"""A chapter's table for a paper. It needs the LaTeX packages booktabs and longtable."""

import pandas as pd

from spherekernels.report.chapter import ShownTable
from spherekernels.study.tables import Tables

_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}", "*": "{*}", "−": "$-$", "ρ": r"$\rho$"}
    | {"²": "$^2$"}
)


def latex_table(table: ShownTable, tables: Tables) -> str:
    """Return one long table, with a heading row for each data set."""
    parts = {
        dataset: table.cells({table.name: rows}).drop(columns=list(table.too_wide))
        for dataset, rows in tables[table.name].groupby("dataset", sort=False)
    }
    if not parts:
        return "% This table does not apply to the study.\n"
    cells = pd.concat(parts.values())
    cells = cells.loc[:, (cells != "").any()]
    alignment = "".join("l" if cells[key].str.match("[A-Za-z]").any() else "r" for key in cells)
    lines = [r"{\footnotesize\setlength{\tabcolsep}{2.5pt}", rf"\begin{{longtable}}{{{alignment}}}"]
    lines += [r"\toprule", _row(list(cells)), r"\endhead", r"\bottomrule", r"\endfoot"]
    for dataset, rows in parts.items():
        name = dataset.translate(_ESCAPES)
        heading = rf"\multicolumn{{{len(alignment)}}}{{l}}{{\emph{{{name}}}}} \\*"
        lines += [r"\midrule", heading, *map(_row, rows[cells.columns].to_numpy().tolist())]
    return "\n".join([*lines, r"\end{longtable}}", ""])


def _row(cells: list[str]) -> str:
    return " & ".join(cell.translate(_ESCAPES) for cell in cells) + r" \\"
