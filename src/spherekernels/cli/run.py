"""`spherekernels run`: run the workflow on a config, which it first writes for a data file."""

import argparse
import gc
import json
import sys
from pathlib import Path

from spherekernels.base.errors import InputError, at
from spherekernels.cli.arguments import ENTRY_FLAGS, SVM_FLAGS, reading_options
from spherekernels.cli.workflow import launched, options_for, print_summary, run_workflow
from spherekernels.study.config_file import read_config_file


def execute(arguments: argparse.Namespace) -> None:
    path = arguments.data[0]
    if is_config := path.suffix.lower() in (".yaml", ".yml"):
        read_config_file(path)  # refuses a bad one at once
        _refuse_other_settings(arguments)
    with launched() as launcher:
        # These load the libraries, which the launcher does meanwhile.
        from spherekernels.cli.new_study import follow_carried_data, write_config
        from spherekernels.study.config import Config

        options = options_for(arguments.cores, arguments.slurm)
        path = path if is_config else write_config(arguments)
        follow_carried_data(path)
        given = read_config_file(path)
        with at(path):
            config = Config.checked(given | {"quick": True} if arguments.quick else given)
        results = path.parent / config.folder
        options += ["--configfile", f"./{path.name}"]
        if arguments.quick and _holds_whole_study(results):
            print(f"note: {results} holds the whole study, so --quick is ignored.", file=sys.stderr)
        elif arguments.quick:
            options += ["--config", "quick=True"]
        run_workflow(launcher, path.parent, results, options)
    print_summary(results, bool(config.model))
    gc.freeze()  # or the exit would first take all libraries apart


def _holds_whole_study(results: Path) -> bool:
    """Whether a quick run would replace the report of a whole one."""
    record = results / "provenance.json"
    return record.is_file() and not json.loads(record.read_bytes())["config"].get("quick")


def _refuse_other_settings(arguments: argparse.Namespace) -> None:
    path = arguments.data[0]
    settings = [getattr(arguments, k) for k in ("name", "maps", "seed", *ENTRY_FLAGS, *SVM_FLAGS)]
    is_set = any(value is not None for value in settings)
    elsewhere = arguments.out and arguments.out.resolve() != path.resolve().parent
    if arguments.data[1:] or reading_options(arguments) or elsewhere or is_set:
        raise InputError(
            f"{path} holds all settings, and runs in its own folder. Edit it, or copy it to a new "
            "folder, and give only --quick, --cores or --slurm."
        )
