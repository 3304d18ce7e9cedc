# The checked config, the study's lock, and the last word after a failure.

import atexit
import os
import time
from importlib.util import find_spec
from pathlib import Path

if find_spec("spherekernels") is None:
    sys.exit(
        "This workflow checks its config with the spherekernels package. Install it beside "
        f"Snakemake: {sys.executable} -m pip install CLONE_OR_GIT_URL"
    )

from pydantic_core import to_jsonable_python

from spherekernels.base.errors import MISTAKE, InputError
from spherekernels.pipeline.config import resolve_config
from spherekernels.pipeline.digests import given_files
from spherekernels.study.config_file import read_config_file
from spherekernels.pipeline.locks import hold_lock
from spherekernels.pipeline.logs import mistakes_since
from spherekernels.pipeline.workers import SOCKET_VARIABLE, run_job
from spherekernels.pipeline.written import RECORD, keep_if_users, start_record


def checked_study():
    if not IS_MODULE:
        files = GIVEN_CONFIG_FILES or ["config/config.yaml"]
        for path in files:
            read_config_file(path)
        return resolve_config(config, ", ".join(files))
    if HAS_PREFIX:
        raise InputError(
            "The module takes no `prefix`. Name its folder under results/ with the key `study`."
        )
    # A rule of the other workflow may make the data, so it need not be there yet.
    given = to_jsonable_python(config)
    return resolve_config(given, "The module's config", needs_files=False)


def check_folder_for_cluster(folder):
    """Snakemake gives a shell the path's Python repr, and Slurm reads % in it as a pattern."""
    if set(repr(folder)) & set("%\\") or ("'" in folder and set(folder) & set("$`")):
        raise InputError(
            f"Slurm jobs cannot run in {folder}. Choose a folder whose path has no "
            "% or backslash, and no apostrophe together with $, ` or a double quote."
        )


def check_data_is_no_output():
    for name in (
        name for entry in STUDY.datasets.values() for name in given_files(entry)
    ):
        inside = os.path.relpath(Path(name).resolve(), STUDY.folder.resolve())
        if is_made_by_a_rule(OUT + inside):
            raise InputError(
                f"The study writes a result to {name}, which is its data. Move or rename that "
                "file, and put its new path into the config."
            )


def keep_users_files(outputs):
    if not Path(OUT, RECORD).exists():
        start_record(Path(OUT), planned_files(LOGS))
    for output in outputs:
        keep_if_users(Path(OUT), Path(output).relative_to(OUT))


def print_mistakes(since):
    for mistake in mistakes_since(Path(LOGS), since):
        print(f"\n{mistake}\n", file=sys.stderr)


try:
    STUDY = checked_study()
except InputError as error:
    sys.exit(MISTAKE + str(error))

OUT = "" if STUDY.results_here else f"{STUDY.folder.as_posix()}/"
WORK, LOGS = f"{OUT}work", f"{OUT}logs"
STARTED, LOCKS = time.time(), []

before_outputs_are_deleted(LOGS, keep_users_files)
os.environ.update(SPHEREKERNELS_PACKAGE=find_spec("spherekernels").origin)
# The command's workers have neither a cluster job's resources nor a conda environment.
if IS_CLUSTER_JOB or DEPLOYS_SOFTWARE:
    os.environ.pop(SOCKET_VARIABLE, None)
if SOCKET_VARIABLE in os.environ and not IS_MODULE:
    hand_steps_to(run_job)

# Snakemake runs no hook of a module's.
if IS_MODULE and not IS_CLUSTER_JOB:
    atexit.register(print_mistakes, STARTED)


# Snakemake runs these hooks in the main process alone, never in a cluster job.
onstart:
    try:
        if submits_jobs():
            check_folder_for_cluster(str(Path.cwd()))
        check_data_is_no_output()
        LOCKS.append(hold_lock(Path(WORK, "lock")))
    except InputError as error:
        sys.exit(MISTAKE + str(error))


onerror:
    print_mistakes(STARTED)
