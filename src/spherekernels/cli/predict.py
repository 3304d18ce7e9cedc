"""`spherekernels predict`: each new row's class or number, how sure that is, and their score."""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from spherekernels.base.arrays import Matrix
from spherekernels.base.errors import InputError
from spherekernels.base.files import guard, written_whole
from spherekernels.base.threads import slices
from spherekernels.cli.arguments import reading_options
from spherekernels.cli.cohort import as_classes, cohort_report, number_report
from spherekernels.read.formats.source import errors_about
from spherekernels.read.new_rows import read_new_rows
from spherekernels.read.target import parse_target
from spherekernels.study.matching import check_match
from spherekernels.study.procedure import USUAL_LEVEL
from spherekernels.study.saved_model import SavedModel

UNSURE = "unsure"
_ROWS_PER_REPORT = 20_000
_STRANGE, _TOO_MANY_STRANGE = 0.05, 0.25
_NO_DOUBT = "The model was saved with no probabilities or familiarity."


def execute(arguments: argparse.Namespace) -> None:
    options = reading_options(arguments)
    inputs = [arguments.model, arguments.data, *map(Path, filter(None, [options.get("labels")]))]
    out, model = _checked_out(arguments.out, *inputs), SavedModel.load(arguments.model)
    names = model.classes
    limits = _checked_limits(arguments, model, names)
    new = read_new_rows(arguments.data, model.columns, model.recipe, names, **options)
    with errors_about(arguments.data):
        new = check_match(new, model, arguments.allow_mismatch)
    notes = list(new.notes)
    if landmarks := model.estimator.n_landmarks_:
        notes.insert(0, f"The model is approximate, on {landmarks:,} landmarks.")
    if not model.knows_its_doubt:
        notes.append(f"{_NO_DOUBT} Run the study again for them.")
    _tell(notes)
    usable = np.flatnonzero(new.problems == "")
    table = pd.DataFrame({"id": new.ids, "predicted": "", "problem": new.problems})
    level = USUAL_LEVEL if arguments.level is None else arguments.level
    found = _predict(model, new.X[usable], level).set_axis(usable)
    table["predicted"] = found.predicted.reindex(table.index, fill_value="" if names else np.nan)
    table = table.join(found.drop(columns="predicted"))
    table.insert(3 + (len(names) or 2), "matched", new.matched.round(4))
    report = ""
    if new.labels is not None:
        with errors_about(options.get("labels") or arguments.data):
            if names:
                table["label"] = as_classes(new.labels.tolist(), names)
                report = cohort_report(table, names)
            else:
                name = str(arguments.target or arguments.label)
                cells, ids = new.labels.tolist(), new.ids.tolist()
                table["observed"] = parse_target(cells, ids, name, arguments.decimal)
                report = number_report(table, level)
        if seen := model.count_training_rows(new.X[usable]):
            report += f"\n{seen:,} of these rows trained the model, so this score flatters it."
    unsure = _mark_unsure(table, limits, names)
    if not names and np.isinf(found.high.astype(float)).any():
        _tell([f"The model has too few rows for --level {level:g}, so its intervals are infinite."])
    if model.knows_its_doubt:
        _tell(_on_strange_rows(found.familiarity))
    out.parent.mkdir(parents=True, exist_ok=True)
    text = [name for name in ("id", "predicted", "problem", "label") if name in table]
    text = text if names else ["id", "problem"]
    with written_whole(out) as draft:
        table.assign(**table[text].map(guard)).to_csv(draft, index=False, lineterminator="\n")
    counts = {f"are {UNSURE}": unsure, "could not be": len(table) - len(usable)}
    rest = "".join(f"; {count:,} {what}" for what, count in counts.items() if count)
    rest += ", and the column `problem` says why" if rest else ""
    done = "Classified" if names else "Predicted"
    print(f"{done} {len(usable) - unsure:,} rows into {out}{rest}.{report}")


def _predict(model: SavedModel, X: Matrix, level: float) -> pd.DataFrame:
    """Return the model's answers, and tell how far it has got. Without rows, they are empty."""
    parts = [model.answers(np.arange(1.0, X.shape[1] + 1)[None], level).iloc[:0]]
    for block in slices(X.shape[0], _ROWS_PER_REPORT):
        parts.append(model.answers(X[block], level))
        if block.stop < X.shape[0]:
            print(f"{block.stop:,} of {X.shape[0]:,} rows", file=sys.stderr, flush=True)
    return pd.concat(parts)


def _mark_unsure(table: pd.DataFrame, limits: dict[str, float], names: list[str]) -> int:
    """Replace the class of rows under a limit, say why, and return how many they are."""
    rows = np.flatnonzero(table.problem == "")
    guesses, reasons = table.predicted.to_numpy()[rows], {}
    for what, least in limits.items():
        columns = [what] if what in table else [f"{what}_{name}" for name in names]
        at = 0 if what in table else pd.Index(names).get_indexer(guesses)
        values = table[columns].to_numpy(float)[rows, at]
        for k in np.flatnonzero(values < least):
            guess = f"{str(guesses[k])!r}" if names else f"{guesses[k]:.4g}"
            reasons[rows[k]] = f"{UNSURE}: the {what} of the guess {guess} is under {least:g}"
    if reasons:
        table.loc[list(reasons), "predicted"] = UNSURE if names else np.nan
    table.loc[list(reasons), "problem"] = list(reasons.values())
    return len(reasons)


def _on_strange_rows(familiarity: pd.Series) -> list[str]:
    strange = int((familiarity <= _STRANGE).sum())
    if strange < max(3, _TOO_MANY_STRANGE * len(familiarity)):
        return []
    return [
        f"{strange:,} of {len(familiarity):,} rows are unlike the training rows (familiarity of "
        f"{_STRANGE} or less), where one in twenty would be usual. Their results may be wrong."
    ]


def _tell(notes: list[str]) -> None:
    for note in notes:
        print(f"note: {note}", file=sys.stderr)


def _checked_limits(
    arguments: argparse.Namespace, model: SavedModel, names: list[str]
) -> dict[str, float]:
    given = {"probability": arguments.min_probability, "familiarity": arguments.min_familiarity}
    limits = {what: least for what, least in given.items() if least is not None}
    if names and (arguments.level is not None or arguments.target is not None):
        raise InputError("--level and --target are for a model of a number. This one has classes.")
    if not names and "probability" in limits:
        raise InputError("--min-probability is for a model of classes. This one predicts a number.")
    for what, least in limits.items():
        if not 0 <= least <= 1:
            raise InputError(f"--min-{what} is from 0 to 1, but {least:g} was given.")
        if not model.knows_its_doubt:
            raise InputError(f"{_NO_DOUBT} Leave out --min-{what}, or run the study again.")
        if UNSURE in names:
            raise InputError(
                f"A class is named {UNSURE!r}. Filter by the column of {what} instead."
            )
    return limits


def _checked_out(given: str, *inputs: Path) -> Path:
    out = Path(given)
    if out.is_dir() or given.endswith(("/", "/.", "..")):
        raise InputError(
            f"--out {given} is a folder. Name a file, as in {out / 'predictions.csv'}."
        )
    if out.exists() and any(path.exists() and out.samefile(path) for path in inputs):
        raise InputError(f"--out {out} would overwrite an input. Name a new file.")
    if out.exists() and not out.is_file():
        raise InputError(f"--out {out} is not an ordinary file. Name one, such as predictions.csv.")
    if blocked := [parent for parent in out.parents if parent.is_file()]:
        raise InputError(f"--out {out}: {blocked[0]} is a file, not a folder. Choose another.")
    if out.suffix.lower() not in ("", ".csv", ".txt"):
        raise InputError(
            f"--out {out}: predictions are written as CSV, not as {out.suffix}. "
            f"Use {out.with_suffix('.csv')}."
        )
    return out
