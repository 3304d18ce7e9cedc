"""The flags. Those for reading follow from `ReadOptions`, as the config's keys do."""

import argparse
from argparse import RawDescriptionHelpFormatter
from pathlib import Path
from typing import Any, NoReturn

from spherekernels import __version__
from spherekernels.base.errors import MISTAKE
from spherekernels.read.options import USUAL_ENCODER, ReadOptions

_EXAMPLES = {
    "inspect": "spherekernels inspect counts.csv --label diagnosis",
    "run": "spherekernels run counts.csv --label diagnosis --out study",
    "predict": "spherekernels predict study/model.npz new.csv --out predictions.csv",
}
_METRICS = (
    "accuracy, balanced_accuracy, macro_f1, or for two classes roc_auc (default: accuracy; "
    "balanced_accuracy with balanced classes where they are clearly uneven; roc_auc under "
    "--cohort or --positive)"
)
_TYPES = {"N": int, "P": float, "DEGREES": float, "DATA": Path, "DIR": Path, "MODEL": Path}
SVM_FLAGS = ("folds", "metric", "class_weight", "keep_rows")
ENTRY_FLAGS = ("max_rows", "positive", "specificity", "n_clusters")
# How new rows are laid out. All else that was done to the training rows is in the model.
_LAYOUT = ("id", "header", "samples_in", "sheet", "layer", "decimal", "encoding", "format")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{MISTAKE}{message}. See `{self.prog} --help`.\n")

    def add(self, name: str, metavar: str, help: str, **how: Any) -> argparse.Action:
        """Add an argument that takes a value, whose type follows from its `metavar`."""
        kind = _TYPES.get(metavar, str)
        return self.add_argument(name, type=kind, metavar=metavar, help=help, **how)

    def switch(self, name: str, help: str, default: bool | None = False) -> None:
        self.add_argument(name, action="store_true", default=default, help=help)


def build_parser() -> argparse.ArgumentParser:
    style: dict[str, Any] = {"formatter_class": RawDescriptionHelpFormatter, "allow_abbrev": False}
    about = "Compare kernels, SVMs and embeddings on the sphere, on your own data."
    examples = "examples:\n  " + "\n  ".join(_EXAMPLES.values())
    parser = _Parser(prog="spherekernels", description=about, epilog=examples, **style)
    parser.add_argument("--version", action="version", version=f"spherekernels {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str) -> _Parser:
        example = f"example:\n  {_EXAMPLES[name]}"
        return commands.add_parser(name, help=summary, description=summary, epilog=example, **style)

    inspect = command("inspect", "Show what is read from a file, and what is left out.")
    inspect.add("data", "DATA", "a file, or several", nargs="+")
    _add_reading_flags(inspect)

    run = command("run", "Run the whole study: a report, its tables and figures, and a model.")
    files = "a file, or several to stack; or the config.yaml of an earlier run, edited or not"
    run.add("data", "DATA", files, nargs="+")
    run.add("--out", "DIR", "the folder for the results")
    run.add("--name", "NAME", "the report's title (default: the file's name)")
    maps = "sqrt, l2, blend, log1p+idf+l2, …; may be repeated (default: auto, by the data)"
    run.add("--map", "MAP", maps, dest="maps", action="append")
    run.add("--max-rows", "N", "use a stratified sample of N rows")
    run.add("--folds", "N", "outer folds (default: 5)")
    run.add("--metric", "METRIC", _METRICS)
    weights = "let small classes weigh as much as large ones"
    run.add_argument("--class-weight", choices=["balanced"], help=weights)
    exact = "save the exact machine, from which the training rows can be read back"
    run.switch("--keep-rows", exact, default=None)
    run.add("--positive", "NAME", "the class to find; it gets a threshold")
    run.add("--specificity", "P", "what that threshold aims at (default: 0.9)")
    run.add("--n-clusters", "N", "without a label (default: chosen by the data)")
    run.add("--seed", "N", "the study's seed (default: 0)")
    run.switch("--quick", "only the model, its linear rival and one picture")
    run.add("--cores", "N", "cores to use (default: all)")
    run.switch("--slurm", "submit the long jobs to Slurm")
    _add_reading_flags(run)

    predict = command("predict", "Predict the class or the number of new rows, with a saved model.")
    predict.add("model", "MODEL", "a model.npz")
    # With nargs="?", a flag between MODEL and DATA would leave it empty.
    predict.add("data", "DATA", "the new rows").required = False
    grid = "for places, in place of DATA: a regular grid over the stations, with this step"
    predict.add("--grid", "DEGREES", grid, nargs="?", default=argparse.SUPPRESS)
    predict.add("--out", "FILE", "a CSV to write", required=True)
    mismatch = "classify even where the features or the scale differ too much from the model's"
    predict.switch("--allow-mismatch", mismatch)
    unlikely = 'say "unsure" where the predicted class has a lower probability, such as 0.8'
    predict.add("--min-probability", "P", unlikely)
    strange = 'say "unsure" where a row is too unlike the training rows, such as under 0.05'
    predict.add("--min-familiarity", "P", strange)
    predict.add("--label", "COLUMN", "the true classes, to score the rows")
    predict.add("--target", "COLUMN", "the true numbers, likewise")
    predict.add("--level", "P", "of a number's intervals (default: 0.9)")
    predict.add("--labels", "FILE", "a second file that holds that column")
    _add_reading_flags(predict, (*_LAYOUT, "encoder"))  # which may have moved
    return parser


def reading_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the options for reading that were given."""
    given = {name: getattr(arguments, name, None) for name in ReadOptions.model_fields}
    return {name: value for name, value in given.items() if value is not None}


def _add_reading_flags(parser: argparse.ArgumentParser, only: tuple[str, ...] = ()) -> None:
    group = parser.add_argument_group("reading")
    for name, option in ReadOptions.model_json_schema()["properties"].items():
        if only and name not in only:
            continue
        kind = option.get("anyOf", [option])[0]
        how: dict[str, Any] = {"choices": kind.get("enum")}
        if kind["type"] == "boolean":
            how = {"action": argparse.BooleanOptionalAction if "anyOf" in option else "store_true"}
        elif name == "encoder" and not only:
            how = {"nargs": "?", "const": USUAL_ENCODER, "metavar": "MODEL"}
        elif kind["type"] == "array":
            how["action"] = "append"
        elif kind["type"] != "string":
            how |= {"type": int if kind["type"] == "integer" else float, "metavar": "N"}
        summary = option["description"].replace("%", "%%").rstrip(".")
        summary = summary[0].lower() + summary[1:]
        group.add_argument("--" + name.replace("_", "-"), default=None, help=summary, **how)
