"""The flags. Those for reading follow from `ReadOptions`, as the config's keys do."""

import argparse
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
SVM_FLAGS = ("folds", "metric", "class_weight", "keep_rows")
ENTRY_FLAGS = ("max_rows", "positive", "specificity", "n_clusters")
# How new rows are laid out. All else that was done to the training rows is in the model.
_LAYOUT = ("id", "header", "samples_in", "sheet", "layer", "decimal", "encoding", "format")
_LAYOUT_AND_ENCODER = (*_LAYOUT, "encoder")  # which may have moved


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{MISTAKE}{message}. See `{self.prog} --help`.\n")


def build_parser() -> argparse.ArgumentParser:
    style: dict[str, Any] = {
        "formatter_class": argparse.RawDescriptionHelpFormatter,
        "allow_abbrev": False,
    }
    parser = _Parser(
        prog="spherekernels",
        description="Compare kernels, SVMs and embeddings on the sphere, on your own data.",
        epilog="examples:\n  " + "\n  ".join(_EXAMPLES.values()),
        **style,
    )
    parser.add_argument("--version", action="version", version=f"spherekernels {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        example = f"example:\n  {_EXAMPLES[name]}"
        return commands.add_parser(name, help=summary, description=summary, epilog=example, **style)

    inspect = command("inspect", "Show what is read from a file, and what is left out.")
    inspect.add_argument("data", nargs="+", type=Path, metavar="DATA", help="a file, or several")
    _add_reading_flags(inspect)

    run = command("run", "Run the whole study: a report, its tables and figures, and a model.")
    run.add_argument(
        "data",
        nargs="+",
        type=Path,
        metavar="DATA",
        help="a file, or several to stack; or the config.yaml of an earlier run, edited or not",
    )
    run.add_argument("--out", type=Path, metavar="DIR", help="the folder for the results")
    run.add_argument("--name", help="the report's title (default: the file's name)")
    run.add_argument(
        "--map",
        dest="maps",
        action="append",
        metavar="MAP",
        help="sqrt, l2, blend, log1p+idf+l2, …; may be repeated (default: auto, by the data)",
    )
    run.add_argument("--max-rows", type=int, metavar="N", help="use a stratified sample of N rows")
    run.add_argument("--folds", type=int, metavar="N", help="outer folds (default: 5)")
    run.add_argument(
        "--metric",
        help="accuracy, balanced_accuracy, macro_f1, or for two classes roc_auc (default: "
        "accuracy; balanced_accuracy with balanced classes where they are clearly uneven; roc_auc "
        "under --cohort or --positive)",
    )
    run.add_argument(
        "--class-weight", choices=["balanced"], help="let small classes weigh as much as large ones"
    )
    run.add_argument(
        "--keep-rows",
        action="store_true",
        default=None,
        help="save the exact machine, from which the training rows can be read back",
    )
    run.add_argument("--positive", metavar="NAME", help="the class to find; it gets a threshold")
    run.add_argument(
        "--specificity", type=float, metavar="P", help="what that threshold aims at (default: 0.9)"
    )
    run.add_argument(
        "--n-clusters", type=int, metavar="N", help="without a label (default: chosen by the data)"
    )
    run.add_argument("--seed", type=int, metavar="N", help="the study's seed (default: 0)")
    run.add_argument(
        "--quick", action="store_true", help="only the model, its linear rival and one picture"
    )
    run.add_argument("--cores", type=int, metavar="N", help="cores to use (default: all)")
    run.add_argument("--slurm", action="store_true", help="submit the long jobs to Slurm")
    _add_reading_flags(run)

    predict = command("predict", "Predict the class or the number of new rows, with a saved model.")
    predict.add_argument("model", type=Path, metavar="MODEL", help="a model.npz")
    data = predict.add_argument("data", type=Path, metavar="DATA", help="the new rows")
    data.required = False  # with nargs="?", a flag between MODEL and DATA would leave it empty
    predict.add_argument(
        "--grid",
        nargs="?",
        type=float,
        default=argparse.SUPPRESS,
        metavar="DEGREES",
        help="for places, in place of DATA: a regular grid over the stations, with this step",
    )
    predict.add_argument("--out", required=True, metavar="FILE", help="a CSV to write")
    predict.add_argument(
        "--allow-mismatch",
        action="store_true",
        help="classify even where the features or the scale differ too much from the model's",
    )
    predict.add_argument(
        "--min-probability",
        type=float,
        metavar="P",
        help='say "unsure" where the predicted class has a lower probability, such as 0.8',
    )
    predict.add_argument(
        "--min-familiarity",
        type=float,
        metavar="P",
        help='say "unsure" where a row is too unlike the training rows, such as under 0.05',
    )
    predict.add_argument("--label", metavar="COLUMN", help="the true classes, to score the rows")
    predict.add_argument("--target", metavar="COLUMN", help="the true numbers, likewise")
    predict.add_argument(
        "--level", type=float, metavar="P", help="of a number's intervals (default: 0.9)"
    )
    predict.add_argument("--labels", metavar="FILE", help="a second file that holds that column")
    _add_reading_flags(predict, _LAYOUT_AND_ENCODER)
    return parser


def reading_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Those that were given."""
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
