"""What a reader must know before trusting a model's score, the gravest first."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from spherekernels.study.confounders import EXPLAINS, HOLDS, STRONG, UNCLEAR
from spherekernels.study.places import GOOD
from spherekernels.study.shortcuts import ONE_COLUMN, follows_depth
from spherekernels.study.tables import Tables, only_dataset
from spherekernels.study.wording import counted, listed, p_value, percent, share, spelled, with_ends
from spherekernels.validation.folds import looks_continuous
from spherekernels.validation.intervals import ALPHA
from spherekernels.validation.rules import beats_chance
from spherekernels.validation.targets import Classes, Numbers, Target, target_for

_GIVES_AWAY = 0.97  # balanced accuracy from one column
_HIGH = 0.5  # of the way from a guess to a perfect score
_TINY = 10  # rows of a cohort
_UNEVEN = 3  # the largest fold over the smallest
_SHORTCUT_WORDS: dict[type[Target], tuple[str, str]] = {
    Classes: ("a balanced accuracy", "The classes differ in"),
    Numbers: ("an R²", "The target follows"),
}
_RANK_WORDS: dict[type[Target], tuple[str, int]] = {
    Classes: ("ROC AUC", 50),
    Numbers: ("rank correlation with the target", 0),
}
_FOR_RARE_CLASSES = (
    "To let small classes count, use --metric balanced_accuracy --class-weight balanced (in a "
    "config, svm.metric and svm.class_weight)."
)


def score_cautions(tables: Tables) -> Iterator[str]:
    """Yield the cautions of every data set, under its name if the study has several."""
    names = list(dict.fromkeys([*tables["headline"].dataset, *tables["svm"].dataset]))
    for name in names:
        for caution in cautions_of(only_dataset(tables, name)):
            yield f"{name}: {caution}" if len(names) > 1 else caution


def cautions_of(tables: Tables) -> Iterator[str]:
    """Yield the cautions of one data set."""
    # A study without a definite kernel has no headline, and is judged by its best method.
    best = tables["svm"].sort_values("score", ascending=False, kind="stable")
    result = (tables["headline"] if len(tables["headline"]) else best).iloc[0]
    checks = _chance, _confounded, _shifted, _leak, _depth, _duplicates, _unused_classes, _uneven
    for check in (*checks, _continuous, _thin_cohorts, _moved_threshold):
        yield from check(tables, result)


def objections(tables: Tables) -> Iterator[str]:
    """Yield why the model of one data set should not be used, if there is a reason."""
    for _, result in tables["headline"].head(0 if is_local(tables) else 1).iterrows():
        yield from _chance(tables, result)
    yield from explained_away(tables)


def is_local(tables: Tables) -> bool:
    """Whether a model of places fails on the held-out rows, but is good near its stations."""
    is_good = len(bands := tables["distances"]) and bands.verdict.iloc[0] == GOOD
    return bool(is_good and not _has_winner(tables))


def explained_away(tables: Tables) -> Iterator[str]:
    """Yield why a score that beats chance shows no real pattern, if a check found that."""
    for _, row in tables["equal_depth"].iterrows():
        if not beats_chance(row):
            yield f"The score comes from sequencing depth. {_at_equal_depth(row)}"
    if _has_winner(tables):
        checked = tables["confounders"].loc[lambda rows: rows.verdict == EXPLAINS]
        for row in checked.sort_values("with_label", ascending=False).head(1).itertuples():
            yield f"The score may come from {row.fact!r} alone. {within_levels(tables, row)}"


def within_levels(tables: Tables, row: Any) -> str:
    """Return what is left of the score among rows that are alike in one fact, as a sentence."""
    kind = target_for(tables["headline"].metric.iloc[0])
    if pd.isna(row.score):
        return f"The {kind.noun} never varies within one {row.fact!r}, so nothing tells them apart."
    measure, guess = _RANK_WORDS[kind]
    verdict = "clearly better" if row.p_within < ALPHA / 2 else "not clearly better"
    return (
        f"Among rows of like {row.fact!r}, our model's {measure} is {percent(row.score)}%, "
        f"which is {verdict} than a guess's {guess}% ({p_value(row.p_within)})."
    )


def too_few(tables: Tables, result: Any) -> str:
    """Return "groups" or "rows" if a high score is unproven only for want of those, or else ""."""
    if pd.notna(result.get("p_signal")):  # the test is on the rows, however few the cohorts
        return ""
    if beats_chance(result) or not result.score >= result.chance + _HIGH * (1 - result.chance):
        return ""
    return "groups" if (_folds(tables).most_freedom < float("inf")).any() else "rows"


def _has_winner(tables: Tables) -> bool:
    return any(beats_chance(row) for _, row in tables["headline"].iterrows())


def _folds(tables: Tables) -> pd.DataFrame:
    return tables["svm_folds" if len(tables["svm_folds"]) else "model_folds"]


def _at_equal_depth(row: Any) -> str:
    return (
        f"With every row cut to {row.depth:,.0f} reads, our model's {spelled(row.metric)} is "
        f"{with_ends(row, 'score')}, where a guess gets {percent(row.chance)}%."
    )


def _chance(tables: Tables, result: Any) -> Iterator[str]:
    if is_local(tables):
        yield "In a new group or far from its stations, our model is no better than a guess."
    elif units := too_few(tables, result):
        yield (
            f"There are too few test {units} to tell whether our model is better than chance: its "
            f"{spelled(result.metric)} is {with_ends(result, 'score')}, where a guess gets "
            f"{percent(result.chance)}%. Test it on more {units}."
        )
    elif pd.notna(result.score) and not beats_chance(result):
        ending = "" if _has_winner(tables) else " Nothing was learnt."
        yield (
            "Our model is no better than chance, as far as these rows can tell: its "
            f"{spelled(result.metric)} is {with_ends(result, 'score')}, where a guess that ignores "
            f"the data gets {percent(result.chance)}%.{ending}"
        )


def _confounded(tables: Tables, result: Any) -> Iterator[str]:
    noun, rows = target_for(result.metric).noun, list(tables["confounders"].itertuples())
    is_explained = any(row.verdict == EXPLAINS for row in rows)
    for row in rows if _has_winner(tables) else ():
        link = f"The column {row.fact!r} goes with the {noun}"
        if row.verdict == EXPLAINS:
            yield (
                f"{link}, and could explain the score. If it marks laboratories or batches, hold "
                f"them out with --cohort or --group. If it follows from the {noun}, as a stage "
                "does, say so with --consequence."
            )
        elif row.verdict == UNCLEAR:
            yield (
                f"The column {row.fact!r} all but tells the {noun}. That is harmless in a finer "
                "label. If it is a batch, the score may be that batch's, and no check can tell."
            )
        elif row.verdict == HOLDS and row.with_label >= STRONG and not is_explained:
            yield f"{link}, so it may add to the score. {within_levels(tables, row)}"
    local = [row for row in rows if row.strong_in and pd.notna(row.strong_in)]
    for where in dict.fromkeys(row.strong_in for row in local):
        names = [repr(row.fact) for row in local if row.strong_in == where]
        yield (
            f"In {local[0].cohort} {where}, the {noun} goes closely with {listed(names)}. A score "
            "there may be partly theirs, so give more weight to the other rows."
        )


def _shifted(tables: Tables, result: Any) -> Iterator[str]:
    if beats_chance(result) and result.score <= result.chance:
        yield (
            "The model ranks the rows of a new cohort better than a guess, but its level is off: "
            f"its {spelled(result.metric)} there is only {percent(result.score)}%. Calibrate it on "
            "some rows of the new cohort before you rely on single predictions."
        )


def _thin_cohorts(tables: Tables, result: Any) -> Iterator[str]:
    rows = tables.get("model_predictions")
    if rows is None or pd.isna(result.get("p_signal")):
        return
    scored = tables["cohorts"].dropna(subset="score").drop_duplicates("cohort")
    if tiny := [
        f"{row.cohort} ({row.rows:.0f})" for row in scored.itertuples() if row.rows < _TINY
    ]:
        yield (
            f"Each cohort counts equally in the mean, even with as few rows as {listed(tiny)}. "
            "Join small cohorts under one name, or leave them out."
        )
    if target_for(result.metric) is Classes:
        homes = rows.groupby("label").cohort.nunique()
        if lone := list(homes.index[homes == 1]):
            yield (
                f"Only one cohort has {listed(map(repr, lone), 6)}, and no model can find a class "
                "that it has not seen. That lowers the score. Choose the others with --class."
            )


def _moved_threshold(tables: Tables, result: Any) -> Iterator[str]:
    rows = tables["decision"].iloc[1:] if "decision" in tables else pd.DataFrame()
    short = [row for row in rows.itertuples() if row.specificity_high < row.wanted]
    if short and beats_chance(result):
        each = listed(f"{percent(row.specificity)}% in {row.cohort}" for row in short)
        yield (
            f"The threshold does not carry over to every cohort: its specificity is only {each}. "
            "In a new laboratory, set it anew on some known controls."
        )


def _leak(tables: Tables, result: Any) -> Iterator[str]:
    for row in tables["shortcuts"].itertuples():
        if row.check == ONE_COLUMN and row.significant and row.score >= _GIVES_AWAY:
            kind = target_for(result.metric)
            what, score = kind.noun, _SHORTCUT_WORDS[kind][0]
            yield (
                f"The column {row.column!r} gives the {what} away: it alone has {score} of "
                f"{percent(row.score)}%. If it is no measurement that new rows will have, leave "
                "it out (--ignore) and run again, and look for others like it."
            )


def _depth(tables: Tables, result: Any) -> Iterator[str]:
    kind = target_for(result.metric)
    column, (score, subject) = kind.even_metric, _SHORTCUT_WORDS[kind]
    best = pd.Series([*tables["svm"][column], result.get(column, result.score)]).max()
    cure = "If these are counts, rarefy them to one depth and see what remains."
    for row in follows_depth(tables["shortcuts"], best):
        yield (
            f"{subject} sequencing depth, or whatever a row's total is: it alone has {score} "
            f"of {percent(row.score)}%, against {percent(best)}% for the best method and "
            f"{percent(row.chance)}% by chance. A model can read depth from the rare features. "
            + next((_at_equal_depth(equal) for _, equal in tables["equal_depth"].iterrows()), cure)
        )


def _duplicates(tables: Tables, result: Any) -> Iterator[str]:
    if len(tables["svm"]):
        largest = tables["svm"].duplicate_share.max()
    else:
        largest = tables["model_folds"].duplicates.sum() / tables["model_folds"].test_rows.sum()
    if largest > 0:
        yield (
            f"Up to {share(largest)} of the held-out rows have a duplicate among the training "
            "rows, which flatters every method. Use --drop-duplicates."
        )


def _unused_classes(tables: Tables, result: Any) -> Iterator[str]:
    classes = tables["model_classes"]
    if len(classes) and (never := list(classes.label[classes.precision.isna()])):
        subject = "The classes {} are" if never[1:] else "The class {} is"
        is_uneven = classes.rows.max() > 1.5 * classes.rows.min()
        cure = _FOR_RARE_CLASSES * bool(is_uneven and result.metric != "balanced_accuracy")
        yield f"{subject.format(listed(map(repr, never), 6))} never predicted. {cure}".strip()


def _uneven(tables: Tables, result: Any) -> Iterator[str]:
    sizes = _folds(tables).test_rows
    if sizes.max() > _UNEVEN * sizes.min() and pd.isna(result.get("p_signal")):
        yield (
            f"The folds are very uneven, from {counted(int(sizes.min()), 'row')} to "
            f"{int(sizes.max()):,}, because a group stays in one fold. Every row weighs the same, "
            "so the largest groups decide the score, and leave few rows to train on."
        )


def _continuous(tables: Tables, result: Any) -> Iterator[str]:
    if looks_continuous(names := tables["classes"].label.to_numpy()):
        yield (
            f"The label looks like a continuous number, with {len(names)} values. Each was taken "
            "for a class of its own, so a near miss counts as fully wrong. Try --target."
        )
