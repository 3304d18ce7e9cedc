# All that the workflow asks of Snakemake beyond its documented interface. No other file uses the
# `workflow` object. These names may change in any release, hence the two bounds.

import sys

from snakemake import __version__ as snakemake_version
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


def planned_files():
    jobs = workflow.dag.needrun_jobs()
    return [str(path) for job in jobs for path in (*job.output, *job.log)]
