"""The opening chapter of a study without labels: its clusters, their names and their stability."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from spherekernels.learner.training import SMALLEST_CLUMP
from spherekernels.report.chapter import Chapter, Finding, ShownTable, each_dataset, plot
from spherekernels.report.lettering import can_draw, literal
from spherekernels.report.scatter import Scatter
from spherekernels.report.style import panels
from spherekernels.study.confounders import EXPLAINS_CLUSTERS, FOLLOWED
from spherekernels.study.tables import OVERVIEW, Tables
from spherekernels.study.wording import counted, listed, number, percent, share

STABLE = 0.75
_NAMED, _TYPICAL, _LETTERS = 5, 2, 28


def _answer(tables: Tables) -> Iterator[Finding]:
    for name, own in each_dataset(tables, "cluster_names").items():
        rows, facts = own["cluster_names"], own["confounders"]
        question = f"Which groups are {'these' if len(tables['datasets']) == 1 else f'in {name}'}?"
        if rows.rows.sum() < 2 * SMALLEST_CLUMP:
            why = f"A cluster needs {SMALLEST_CLUMP} rows."
            yield Finding(question, "There are too few rows to tell.", [why])
            continue
        if len(rows) == 1:
            answer = "There are no clusters: the rows form one group."
            why = "No part is set off from the rest, as in noise or a gradient."
            yield Finding(question, answer, [why, "To cut it all the same, use --n-clusters N."])
            continue
        stable = rows[rows.stability >= STABLE]
        part, verb = share(stable.rows.sum() / rows.rows.sum()), "are" if len(stable) > 1 else "is"
        verdict = f". {len(stable)} of them, with {part} of the rows, {verb} stable."
        if stable.empty:
            verdict = ", but none is stable: other rows would give other clusters."
        largest = (
            f"{row.cluster} ({row.name or 'no marker'}; {counted(row.rows, 'row')})"
            for row in rows.head(_NAMED).itertuples()
        )
        details = [f"{'The largest' if len(rows) > _NAMED else 'They'} are {listed(largest)}."]
        followed = facts[facts.verdict.isin([FOLLOWED, EXPLAINS_CLUSTERS])]
        if len(followed := followed.sort_values("with_label", ascending=False)):
            names = (f"{row.fact!r} ({share(row.with_label)})" for row in followed.itertuples())
            details.append(f"They explain much of {listed(names, 6)}.")
        elif len(facts):
            details.append("They follow none of the other columns.")
        yield Finding(question, f"There are {len(rows)} clusters{verdict}", details)


def _cautions(tables: Tables) -> Iterator[str]:
    facts = tables["confounders"]
    for row in facts[facts.verdict == EXPLAINS_CLUSTERS].itertuples():
        yield (
            f"{f'{row.dataset}: ' * (len(tables['datasets']) > 1)}The clusters may merely follow "
            f"{row.fact!r}: they explain {share(row.with_label)} of it. See whether they "
            "remain within one batch, or at one depth."
        )


@plot("cluster_names", per_dataset=True, shows_rows=True)
def clusters(tables: Tables) -> Figure | None:
    """The rows by t-SNE, with each cluster's number and markers. The clusters were not found in
    this picture, whose gaps and sizes mean little.
    """
    if (points := tables["coordinates"].loc[lambda rows: rows.form == OVERVIEW]).empty:
        return None
    scatter, (figure, (ax,)) = Scatter(tables, points), panels(1, 4.6)
    scatter.names_clusters = len(tables["cluster_names"]) > 1
    # Fewer markers read better than a name that is cut in the middle.
    scatter.names |= {k: literal(_fewer(k)) for k in scatter.names if can_draw(k)}
    scatter.draw(ax, points, ink=20_000)
    return scatter.explained(figure, cover=0.4)


def _fewer(name: str) -> str:
    return _fewer(name.rpartition(", ")[0]) if len(name) > _LETTERS and ", " in name else name


def _names(tables: Tables) -> pd.DataFrame:
    markers = tables["markers"].groupby("cluster").column.agg(lambda top: ", ".join(top[:6]))
    return pd.DataFrame(
        {
            "cluster": str(row.cluster),
            "rows": f"{row.rows:,}",
            "stability": number(row.stability, ".2f"),
            "markers": markers.get(row.cluster, row.name),
        }
        for row in tables["cluster_names"].itertuples()
    )


def _typical(tables: Tables) -> pd.DataFrame:
    rows = tables["clusters"].sort_values(["cluster", "typicality"], ascending=[True, False])
    rows = rows.groupby("cluster").head(_TYPICAL)
    texts = rows.id.map(tables["samples"].set_index("id").text).fillna("")
    return pd.DataFrame({"cluster": rows.cluster.astype(str), "id": rows.id, "text": texts})


def _facts(tables: Tables) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "fact": row.fact,
            "explained by the clusters, %": percent(row.with_label),
            "verdict": row.verdict,
        }
        for row in tables["confounders"].itertuples()
    )


CHAPTER = Chapter(
    "clusters",
    "The clusters",
    needs="cluster_names",
    opens=True,
    findings=[_answer],
    cautions=[_cautions],
    figures=[clusters],
    tables=[
        ShownTable("cluster_names", _names),
        ShownTable("typical_rows", _typical),
        ShownTable("cluster_facts", _facts),
    ],
)
