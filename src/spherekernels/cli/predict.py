"""`spherekernels predict`: each new row's class or number, how sure that is, and their score."""

import argparse
import sys
from functools import partial
from pathlib import Path

from spherekernels.base.errors import InputError
from spherekernels.base.files import guard, written_whole
from spherekernels.cli.arguments import reading_options
from spherekernels.study.prediction import UNSURE, Model
from spherekernels.study.saved_model import SavedModel

_HEADER = b"id,predicted,problem,"


def execute(arguments: argparse.Namespace) -> None:
    options = reading_options(arguments)
    if ("grid" in arguments) == (arguments.data is not None):
        raise InputError("Give a file of new rows, or for a model of places --grid, and not both.")
    inputs = map(Path, filter(None, [arguments.model, arguments.data, options.get("labels")]))
    out, model = _checked_out(arguments.out, *inputs), SavedModel.load(arguments.model)
    telling = Model(model, partial(print, file=sys.stderr, flush=True))
    how = {name: vars(arguments)[name] for name in ("level", "min_probability", "min_familiarity")}
    if "grid" in arguments:
        table = telling.predict_grid(arguments.grid, **how)
    else:
        how["allow_mismatch"] = arguments.allow_mismatch
        table = telling.predict(arguments.data, **how, **options)
    out.parent.mkdir(parents=True, exist_ok=True)
    text = [name for name in ("id", "predicted", "problem", "label") if name in table]
    text = text if model.classes else ["id", "problem"]
    with written_whole(out) as draft:
        table.assign(**table[text].map(guard)).to_csv(draft, index=False, lineterminator="\n")
    answered, unsure = (table.problem == "").sum(), table.problem.str.startswith(UNSURE).sum()
    counts = {
        f"{'is' if unsure == 1 else 'are'} {UNSURE}": unsure,
        "could not be": len(table) - answered - unsure,
    }
    rest = "".join(f"; {count:,} {what}" for what, count in counts.items() if count)
    rest += ", and the column `problem` says why" if rest else ""
    done = "Classified" if model.classes else "Predicted"
    print(f"{done} {answered:,} rows into {out}{rest}.\n{table.attrs['scores']}".strip())


def _checked_out(given: str, *inputs: Path) -> Path:
    out = Path(given)
    if out.is_dir() or given.endswith(("/", "/.", "..")):
        raise InputError(f"--out {given} is a folder. Name a file, as {out / 'predictions.csv'}.")
    if out.exists() and any(path.exists() and out.samefile(path) for path in inputs):
        raise InputError(f"--out {out} would overwrite an input. Name a new file.")
    if out.exists() and not out.is_file():
        raise InputError(f"--out {out} is not an ordinary file. Name one, such as predictions.csv.")
    if out.is_file():
        with out.open("rb") as file:
            start = file.read(len(_HEADER))
        if start not in (_HEADER, b""):
            raise InputError(f"--out {out} exists, and is no file of predictions. Name a new file.")
    if blocked := [parent for parent in out.parents if parent.is_file()]:
        raise InputError(f"--out {out}: {blocked[0]} is a file, not a folder. Choose another.")
    if out.suffix.lower() not in ("", ".csv", ".txt"):
        cure = f"Use {out.with_suffix('.csv')}."
        raise InputError(f"--out {out}: predictions are CSV, and not {out.suffix}. {cure}")
    return out
