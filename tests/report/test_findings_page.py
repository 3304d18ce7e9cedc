"""docs/findings.md, read as text and held to the published tables."""

import re

import pandas as pd
import pytest

from studies import ROOT

PAGE = (ROOT / "docs/findings.md").read_text(encoding="utf-8").replace("−", "-")
NUMBER = r"[-+]?\d+(?:\.\d+)?"
SCORE, LEAD = ["score", "score_low", "score_high"], ["lead", "lead_low", "lead_high"]
DIFFERENCE = ["difference", "low", "high"]
FLATTERY = ["flattery", "flattery_low", "flattery_high"]
HEAT_AGAINST = "effect == 'kernel' and kernel == 'heat' and rival_kernel == "
# For each heading in the page's tables: the published table, its rows and its columns. Of the
# rows that match, the first is under the data set's main map.
SOURCES = {
    "our model": ("headline", "method == 'model'", SCORE),
    "a guess": ("headline", "method == 'model' and metric == 'accuracy'", ["chance"]),
    "lead over a forest": ("headline", "method == 'forest'", LEAD),
    "over logistic regression": ("headline", "method == 'logistic'", LEAD),
    "over ridge regression": ("headline", "method == 'ridge'", LEAD),
    "heat": ("svm", "kernel == 'heat'", ["score"]),
    "the map: vMF - unmapped RBF": (
        "contrasts",
        "kernel == 'vmf' and rival_map == 'none' and rival_kernel == 'rbf'",
        DIFFERENCE,
    ),
    "heat - vMF": ("contrasts", HEAT_AGAINST + "'vmf'", DIFFERENCE),
    "heat - parametrix": ("contrasts", HEAT_AGAINST + "'geodesic'", DIFFERENCE),
    "heat - cosine": ("contrasts", HEAT_AGAINST + "'cosine'", DIFFERENCE),
    "optimism: heat's best score - its nested score": ("protocols", "kernel == 'heat'", FLATTERY),
    "heat - parametrix, best scores": ("protocols", "kernel == 'heat'", LEAD),
    **{
        heading: ("embedding_contrasts", f"measure == {measure!r}", DIFFERENCE)
        for heading, measure in [
            ("recall of 10 neighbours", "recall_10"),
            ("separation of moderate distances", "separation"),
            ("order of moderate distances", "spearman_moderate"),
            ("order of far distances", "spearman_far"),
        ]
    },
}


def published(name):
    (path,) = (ROOT / "results/published/tables").glob(f"{name}.csv*")
    return pd.read_csv(path)


def cells_of_results():
    """Each cell of the tables that have a row for one data set, by its column's heading."""
    columns = {}
    for block in re.findall(r"^\| data set \| (?!rows).*\n(?:\|.*\n)+", PAGE, flags=re.MULTILINE):
        headings, _, *rows = (line.strip("| ").split(" | ") for line in block.splitlines())
        for name, *cells in rows:
            for heading, cell in zip(headings[1:], cells, strict=True):
                columns.setdefault(heading, {})[name.strip("`")] = cell
    return columns


def rounds_to(value, written):
    return abs(value - float(written)) <= 0.5000001 * 10 ** -len(written.partition(".")[2])


@pytest.mark.parametrize("heading", sorted({*SOURCES, *cells_of_results()}))
def test_each_cell_of_the_findings_is_the_published_value_and_bold_only_if_clear(heading):
    table, query, columns = SOURCES[heading]
    rows = published(table).query(query).drop_duplicates("dataset").set_index("dataset")
    cells = cells_of_results()[heading]
    assert set(cells) >= set(rows.index)  # no data set is left out
    for dataset, cell in cells.items():
        row = rows.loc[dataset]
        assert (cell == "identical") == (row.get("disagreement") == 0), dataset
        if cell == "identical":
            continue
        values = row[columns] * (100 if row.get("metric") == "accuracy" else 1)
        for value, written in zip(values, re.findall(NUMBER, cell), strict=True):
            assert rounds_to(value, written), (dataset, cell, value)
        margin = 0.01 if table == "embedding_contrasts" else 0
        is_clear = columns in (LEAD, DIFFERENCE, FLATTERY) and (
            row[columns[1]] > margin or row[columns[2]] < -margin
        )
        assert cell.startswith("**") == is_clear, (dataset, cell)


def test_the_opening_findings_cite_the_published_values():
    model = 100 * published("headline").query("method == 'model'").set_index("dataset").score
    recall = published("embedding_contrasts").query("measure == 'recall_10'")
    of_map = published("contrasts").query(SOURCES["the map: vMF - unmapped RBF"][1])
    on_web_pages = of_map.drop_duplicates("dataset").query("dataset.str.startswith('webkb')")
    for sentence in [
        f"on {len(published('datasets'))} data sets",
        f"right on {model['webkb_split']:.1f}% and {model['r8_split']:.1f}%",
        f"adds about {100 * on_web_pages.difference.mean():.0f} points",
        f"loses by up to {100 * published('protocols').lead.max():.0f} points",
        f"TP53 mutation ({model['tp53_lgg']:.0f}%)",
        f"on {(recall.low > 0.01).sum()} of {len(recall)} data sets",
    ]:
        assert sentence in PAGE.partition("\n## ")[0]
