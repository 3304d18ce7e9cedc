# All that the workflow asks of Snakemake beyond its documented interface. No other file uses the
# `workflow` object. These names may change in any release, hence the two bounds.

import sys
from pathlib import Path
from subprocess import CalledProcessError

from snakemake import __version__ as snakemake_version
from snakemake.jobs import Job as SnakemakeJob
from snakemake.script import PythonScript
from snakemake.utils import min_version

min_version("9.17")
if tuple(map(int, snakemake_version.split(".")[:2])) >= (9, 28):
    sys.exit('This workflow needs an older Snakemake: pip install "snakemake<9.28"')

IS_MODULE = not workflow.modifier.is_main_snakefile()
HAS_PREFIX = workflow.modifier.modify_path("results/file") != "results/file"
GIVEN_CONFIG_FILES = [str(path) for path in workflow.overwrite_configfiles]
IS_CLUSTER_JOB = workflow.remote_exec
DEPLOYS_SOFTWARE = bool(workflow.deployment_settings.deployment_method)


def submits_jobs():
    return not workflow.local_exec


def is_made_by_a_rule(path):
    return any(rule.is_producer(path) for rule in workflow.rules)


def is_of_study(job, logs):
    is_step = str(job.rule.script).endswith("scripts/run_step.py")
    return is_step and job.log[0].startswith(f"{logs}/")


def planned_files(logs):
    jobs = [job for job in workflow.dag.needrun_jobs() if is_of_study(job, logs)]
    return [Path(str(name)) for job in jobs for name in (*job.output, *job.log)]


def before_outputs_are_deleted(logs, action):
    """Call `action` with the outputs of each job of the study, just before the job starts.

    `onstart` does not run in a module, and with the flag `update` a failed job counts as done.
    """
    delete = SnakemakeJob.remove_existing_output

    async def act_and_delete(job):
        if is_of_study(job, logs):
            action([str(name) for name in job.output])
        await delete(job)

    SnakemakeJob.remove_existing_output = act_and_delete


def hand_steps_to(run_job):
    """Call `run_job` for each step, in place of a new Python that would do nothing but that."""
    evaluate = PythonScript.evaluate

    def hand_over(script, edit=False):
        if "source_digest" not in script.params.get("settings", ()):
            evaluate(script, edit)
        elif status := run_job(script):
            raise CalledProcessError(status, script.rulename)

    PythonScript.evaluate = hand_over
