"""What the Makefile runs: a study whose paths start at the clone, and not at its config."""

import argparse
import sys
from pathlib import Path

from spherekernels.cli import exit_status
from spherekernels.cli.workflow import launched, options_for, print_summary, run_workflow
from spherekernels.study.config_file import read_config_file


def execute(arguments: argparse.Namespace) -> None:
    given = read_config_file(arguments.config)
    with launched() as launcher:
        # These load the libraries, which the launcher does meanwhile.
        from spherekernels.pipeline.config import resolve_config
        from spherekernels.study.config import LONGEST_TITLE

        options = ["theory"] * arguments.theory + options_for(arguments.cores)
        options += ["--configfile", str(arguments.config)]
        if arguments.only:
            only = arguments.only.split(",")
            part = {"study": "partial", "only": only, "title": ", ".join(only)[:LONGEST_TITLE]}
            given |= part
            options += ["--config", *(f"{key}={value!r}" for key, value in part.items())]
        config = resolve_config(given, str(arguments.config))
        run_workflow(launcher, Path(), config.folder, options)
    if arguments.theory:
        print(f"Verdicts: {config.folder / 'tables/claims.csv'}")
        print(f"Figures:  {config.folder / 'figures'}")
    else:
        print_summary(config.folder, bool(config.model))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", type=Path)
    parser.add_argument("--cores", type=lambda cores: None if cores == "all" else int(cores))
    parser.add_argument("--only", help="these data sets, into results/partial")
    parser.add_argument("--theory", action="store_true", help="the claims and their figures alone")
    sys.exit(exit_status(lambda: execute(parser.parse_args())))
