"""The opening chapter: what to use, how good it is, and what drives it."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from spherekernels.report.chapter import Cells, Chapter, Finding, ShownTable, by_row, each_dataset
from spherekernels.report.chapters import model_figures
from spherekernels.report.chapters.places import reach_in_words
from spherekernels.study import wording
from spherekernels.study.assessment import COVERAGE
from spherekernels.study.cautions import explained_away, is_local, too_few
from spherekernels.study.confounders import FOLLOWS
from spherekernels.study.procedure import MODEL, USUAL_LEVEL
from spherekernels.study.tables import Tables
from spherekernels.study.wording import listed, number, percent, rival_name, spelled, with_ends
from spherekernels.validation.intervals import BETTER, WORSE
from spherekernels.validation.rules import beats_chance
from spherekernels.validation.targets import target_for

_DRIVERS_NAMED, _STABLE, _STANDS_OUT = 3, 0.5, 5
_MAPS_IN_WORDS = {
    "log_share": "the logarithms of each row's shares, so that rare features count too",
    "weighted_ranks": "the logarithms of each row's shares, joined with each share's rank among "
    "the training rows, weighted by how well that feature follows the target in those rows",
    "sqrt": "the square roots of each row's shares",
    "l2": "each row scaled to unit length",
    "blend": "a blend of fourth roots, presence and log-ratios of each row's shares",
    "fourth_root": "the fourth roots of each row's shares",
    "eighth_root": "the eighth roots of each row's shares",
    "presence": "presence and absence",
    "log_ratio": "centred log-ratios",
    "zscore": "standardised columns",
    "correlation": "the correlations between rows",
    "log1p+idf+l2": "log counts, weighted by how rare each column is (TF-IDF)",
    "presence+idf+l2": "presence and absence, weighted by how rare each column is",
}
_ANY_SCORE = "its {metric} is {score} on rows that it has not seen, {guess}"
_SCORES_IN_WORDS = {
    "accuracy": "it is right on {score} of rows that it has not seen, {guess}",
    "r2": "it explains {score} of the variation in {target} among rows that it has not seen (R²), "
    "and misses {target} by {off} on average",
}


def _answer(tables: Tables) -> Iterator[Finding]:
    studies = each_dataset(tables, "headline")
    if len(studies) == 1:
        (own,) = studies.values()
        yield Finding("What should I use?", " ".join(_advice(own)), list(_details(own)))
        return
    by_advice = pd.Series(list(studies)).groupby([*map(_choice, studies.values())], sort=False)
    advice = "; ".join(f"{what} on {listed(part)}" for what, part in by_advice)
    details = [f"{row.dataset}: {row.grouping}" for row in _grouped(tables).itertuples()]
    rule = "Another learner is advised where it clearly beats ours, or alone beats a guess."
    yield Finding("What should I use?", f"Use {advice}.", [rule, *details])


def _grouped(tables: Tables) -> pd.DataFrame:
    return tables["datasets"][tables["datasets"].grouping.fillna("") != ""]


def _winner(tables: Tables) -> pd.Series | None:
    """Return the row of the method to use: ours unless another is clearly better, or none."""
    if any(explained_away(tables)):
        return None
    rows = tables["headline"]
    ours, rivals = rows.iloc[0], rows.iloc[1:].sort_values("score", ascending=False)
    for _, rival in rivals.iterrows():
        if beats_chance(rival) and (rival.verdict == WORSE or not beats_chance(ours)):
            return rival
    return ours if beats_chance(ours) else None


def _choice(tables: Tables) -> str:
    winner = _winner(tables)
    if is_local(tables):
        return f"{spelled(MODEL)} near its stations"
    return "no model" if winner is None else spelled(winner.method)


def _advice(tables: Tables) -> list[str]:
    ours, winner = tables["headline"].iloc[0], _winner(tables)
    guess, p = f"where a guess gets {percent(ours.chance)}%", wording.p_value(ours.p_signal)
    said = _SCORES_IN_WORDS.get(ours.metric if ours.score > 0 else "", _ANY_SCORE).format(
        metric=spelled(ours.metric),
        score=with_ends(ours, "score"),
        guess=guess,
        off=number(ours.mae),
        target=wording.predicted_name(tables),
    )
    if pd.notna(ours.p_signal):
        said = f"the {spelled(ours.metric)} to expect in a new cohort is {with_ends(ours, 'score')}"
        said += f", {guess}"
    reach = [reach_in_words(tables)] if len(tables["distances"]) else []
    if is_local(tables):
        return ["Use the sphere model near its stations only.", *reach, f"In a new group, {said}."]
    if reach:
        said = said.replace("rows that it has not seen", "held-out stations")
    if reasons := list(explained_away(tables)):
        return ["No model.", *reasons]
    if winner is None:
        why = "No model: none is clearly better than guessing."
        if units := too_few(tables, ours):
            why = f"No model yet: there are too few test {units} to tell."
        elif pd.notna(ours.p_signal):
            why = f"No model: the held-out cohorts show no clear signal ({p})."
        return [why, f"As for ours, {said}."]
    if winner.method == MODEL:
        saved = ", saved as model.npz" if len(tables["model"]) else ""
        signal = [f"The held-out cohorts show a signal ({p})."] * pd.notna(ours.p_signal)
        return [f"Use the sphere model{saved}.", *signal, *reach, wording.sentence(said)]
    return [
        f"Use {rival_name(winner)}: it beats our sphere model here."
        if winner.verdict == WORSE
        else f"Use {rival_name(winner)}: it is clearly better than a guess, and ours is not.",
        f"Its {spelled(ours.metric)} on rows that it has not seen is "
        f"{with_ends(winner, 'score')}, against {with_ends(ours, 'score')} for ours, {guess}.",
        *(line.replace("It is", "Ours is", 1) for line in reach),
    ]


def _details(tables: Tables) -> Iterator[str]:
    ours = tables["headline"].iloc[0]
    yield from _grouped(tables).grouping
    yield from _on_cohorts(tables)
    if beats_chance(ours) and ours.score_low <= ours.chance and tables["cohorts"].empty:
        yield (
            "Within each held-out group it is clearly better than a guess. The interval is for a "
            "new group, and is wide because the groups are few."
        )
    if ours.metric == "balanced_accuracy":
        yield "Balanced accuracy is the mean over the classes, so that small ones count fully."
    if not any(explained_away(tables)):
        yield _on_rivals(tables)
    yield from filter(None, [_on_features(tables)])
    follow = tables["confounders"].fact[tables["confounders"].verdict == FOLLOWS]
    if len(follow):
        yield f"Taken for finer labels or consequences, not batches: {listed(map(repr, follow))}."
    for model in tables["model"].itertuples():
        if pd.notna(model.landmarks):
            yield f"The saved model is approximate, on {model.landmarks:,.0f} landmarks."
        if not model.converged:
            yield "The saved model's final fit stopped at the cap on iterations."


def _on_cohorts(tables: Tables) -> Iterator[str]:
    """Yield the cohorts' scores, the gain over covariates, and what the threshold reaches."""
    own = tables["cohorts"].loc[lambda rows: rows.method == MODEL].dropna(subset="score")
    if len(own):
        each = listed(f"{row.cohort} {percent(row.score)}%" for row in own.itertuples())
        mean = percent(own.pooled.mean())
        pooled = mean and f" With the cohorts mixed in the folds, their mean is {mean}%."
        yield f"Held out in turn, they score: {each}.{pooled}"
    for row in tables["covariates"].dropna(subset="gain").itertuples():
        luck = "" if row.gain_low > 0 or row.gain_high < 0 else ", which could be luck"
        gain = f"{wording.points(row.gain)} points ({wording.span(row.gain_low, row.gain_high)})"
        yield f"To {row.covariates}, the data add {gain}{luck}."
    for row in tables["decision"].head(1).itertuples():
        rates = tables["model_classes"].set_index("label").loc[row.label]
        yield (
            f"For a specificity of {100 * row.wanted:g}%, it calls {row.label!r} above a "
            f"probability of {row.threshold:.3g}. On held-out rows it has a sensitivity of "
            f"{with_ends(rates, 'sensitivity')} and a specificity of "
            f"{with_ends(rates, 'specificity')}."
        )


def _on_rivals(tables: Tables) -> str:
    rivals = tables["headline"].iloc[1:].query("method != 'mean'")
    said = " ".join(_against(tables, row) for _, row in rivals.iterrows())
    return said or "No other learner was tried here, so another may do better."


def _against(tables: Tables, rival: pd.Series) -> str:
    ours, gap = tables["headline"].iloc[0], f"{percent(abs(rival.lead))} points"
    luck = "a clear difference" if rival.verdict in (BETTER, WORSE) else "which could be luck"
    are_apart = rival.score_high < ours.score_low or ours.score_high < rival.score_low
    if are_apart and rival.verdict not in (BETTER, WORSE):
        splits = wording.counted(tables["model_folds"].fold.nunique(), "split")
        luck = f"and their intervals lie apart, though {splits} are too few for the paired test"
    gap = f"{gap} {'ahead' if rival.lead < 0 else 'behind'}, {luck}"
    gap = "level with ours" if abs(rival.lead) < 5e-4 else gap
    return wording.sentence(f"{rival_name(rival)} gets {percent(rival.score)}%: {gap}")


def _on_features(tables: Tables) -> str:
    top = tables["influence"].head(model_figures.SHOWN)
    if len(top) and top.column.str.fullmatch(r"dimension \d+").all():  # an encoder's mean nothing
        return ""
    top = top.assign(column=wording.brief_names(top.column))
    if (stable := top[top.share_in_top >= _STABLE].head(_DRIVERS_NAMED)).empty:
        return ""
    even = 1 / tables["datasets"]["columns"].max()  # a column's share if all mattered alike
    if stable.influence.max() < min(_STANDS_OUT * even, 0.05):
        return "No single feature stands out: our model draws a little on many."
    sides = [wording.side_name(tables, toward) for toward in stable.toward]
    return f"Our model leans most on {listed(stable.column + ' (toward ' + sides + ')')}."


def _verdicts(tables: Tables) -> pd.DataFrame:
    return pd.DataFrame(
        {"data set": name, "against the rivals": _on_rivals(own), "features": _on_features(own)}
        for name, own in each_dataset(tables, "headline").items()
    )


def _overview(tables: Tables) -> pd.DataFrame:
    lines = []
    for name, own in each_dataset(tables, "headline").items():
        ours, rows = own["headline"].iloc[0], own["headline"].query("method != 'mean'")
        scores = {spelled(row.method): with_ends(row, "score") for row in rows.itertuples()}
        line = {"data set": name, "use": _choice(own), "score": spelled(ours.metric)}
        lines.append(line | {"guess": f"{percent(ours.chance)}%"} | scores)
    return pd.DataFrame(lines).fillna("")


@by_row("headline", latex=True)
def _scores(row: Any) -> Cells:
    return {
        "method": rival_name(row),
        "score": spelled(row.metric),
        "value (95% interval)": with_ends(row, "score"),
        "mean absolute error": number(row.mae),
        "root mean squared error": number(row.rmse),
        "our lead, points": wording.points(row.lead),
        "its interval": wording.span(row.lead_low, row.lead_high),
    }


@by_row("model_classes")
def _classes(row: Any) -> Cells:
    auc, low, high = (number(value, ".3f") for value in (row.auc, row.auc_low, row.auc_high))
    return {
        "class": row.label,
        "rows": f"{row.rows:,}",
        "sensitivity": with_ends(row, "sensitivity"),
        "specificity": with_ends(row, "specificity"),
        "ROC AUC": f"{auc} ({low} to {high})",
        "average precision": number(row.average_precision, ".3f"),
    }


def _drivers(tables: Tables) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "rank": str(rank),
            "feature": row.column,
            "influence": f"{percent(row.influence)}%",
            "more of it speaks for": wording.side_name(tables, row.toward),
            f"in the top {row.top:.0f}": f"{row.share_in_top:.0%} of folds",
        }
        for rank, row in enumerate(tables["influence"].head(model_figures.SHOWN).itertuples(), 1)
    )


def _procedure(tables: Tables) -> dict[str, Any]:
    """Return the facts that the methods paragraph states about one data set."""
    folds, saved = tables["model_folds"], tables["model"]
    map, kernel = (saved if len(saved) else folds)[["map", "kernel"]].value_counts().index[0]
    levels = tables["model_curves"].loc[lambda lines: lines.curve == COVERAGE]
    sizes = {folds.test_rows.min(), folds.test_rows.max()}
    alike = int(((folds["map"] == map) & (folds.kernel == kernel)).sum())
    return {
        "predicts": target_for(tables["headline"].metric.iloc[0]).noun,  # names a template
        "map": map,
        "map_in_words": _MAPS_IN_WORDS.get(map, "the rows' directions"),
        "kernel": kernel,
        "agreement": f"{alike} of {wording.counted(len(folds), 'fold')}",
        "coverage": percent(levels.y[levels.x == USUAL_LEVEL].mean()),
        "places": bool(tables["datasets"].are_places.eq(True).any()),
        "is_explained_away": any(explained_away(tables)),
        "landmarks": folds.landmarks.max(),
        "result": with_ends(tables["headline"].iloc[0], "score"),
        "test_rows": " to ".join(f"{size:,.0f}" for size in sorted(sizes)),
        "chance": percent(tables["headline"].chance.iloc[0]),
        "rivals": listed(rival_name(row) for row in tables["headline"].iloc[1:].itertuples()),
        "rival_methods": wording.rival_methods(tables["headline"]),
    }


CHAPTER = Chapter(
    "model",
    "The model",
    needs="headline",
    opens=True,
    findings=[_answer],
    figures=model_figures.FIGURES,
    tables=[
        ShownTable("overview", _overview),
        ShownTable("verdicts", _verdicts),
        _scores,
        _classes,
        ShownTable("influence", _drivers),
    ],
    helpers={
        "advice": _advice,
        "details": _details,
        "procedure": _procedure,
    },
)
