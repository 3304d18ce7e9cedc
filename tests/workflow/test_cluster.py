"""The Slurm profile, dry-run with no Slurm on the path. `make test-slurm` uses a real one."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib

import numpy as np
import pytest
import yaml
from packaging.requirements import Requirement

from studies import ROOT

ROWS = {"small": 100, "large": 8000}
MAPS = ["sqrt", "none", "standardized"]
FILE_BYTES = {"small": 1000, "large": 150_000_000}
# A dry run does not say where a job would run.
NAME_LOCAL_RULES = """
print("local rules:", *workflow._localrules)
"""


def dry_run(folder, datasets, *options, **variables):
    """What each planned job asks for, by its log's name, such as small/svm-sqrt."""
    study = {"study": "s", "results_here": True, "model": len(datasets) == 1, "datasets": datasets}
    study |= {"theory": True, "maps": ["sqrt", "l2"], "baselines": ["none", "standardized"]}
    study["embedding"] = {"max_rows": 8000}
    (folder / "config.yaml").write_text(yaml.safe_dump(study))
    command = [sys.executable, "-m", "snakemake", "--dry-run", "--cores", "64"]
    command += ["--profile", ROOT / "workflow/profiles/slurm", "--configfile", "config.yaml"]
    programs = folder / "bin"
    if not programs.exists():
        (folder / "Snakefile").write_text((ROOT / "Snakefile").read_text() + NAME_LOCAL_RULES)
        (folder / "workflow").symlink_to(ROOT / "workflow")
        programs.mkdir()
        for name in ("bash", "which"):
            (programs / name).symlink_to(shutil.which(name))
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("SBATCH_")}
    done = subprocess.run(
        [*command, *options],
        cwd=folder,
        env=inherited | {"PATH": str(programs)} | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    jobs, local = {}, re.search("local rules:(.*)", done.stdout)[1].split()
    for block in re.split(r"^\[.*\]$", done.stdout, flags=re.MULTILINE):
        if log := re.search(r"log: logs/(\S+)\.log", block):
            threads = re.search(r"threads: (\d+)", block)
            asked = re.findall(r"(\w+)=([^,]+)", re.search("resources: (.*)", block)[1])
            jobs[log[1]] = {k: int(v) if v.isdigit() else v for k, v in asked} | {
                "threads": int(threads[1]) if threads else 1,
                "local": re.search(r"rule (\w+):", block)[1] in local,
            }
    return jobs


@pytest.fixture(scope="module")
def attempts(tmp_path_factory):
    """A first and a second attempt at two data sets, of which the plan reads only the sizes."""
    folder = tmp_path_factory.mktemp("sizes")
    for name, rows in ROWS.items():
        work = folder / "work" / name
        for map in MAPS:
            (work / map).mkdir(parents=True)
            (work / map / "rows.npz").touch()
        np.savez(work / "dataset.npz", ids=np.arange(rows))
        (work / "plan.npz").touch()
        with (folder / f"{name}.csv").open("wb") as file:
            file.truncate(FILE_BYTES[name])
    datasets = {name: {"path": f"{name}.csv", "maps": ["sqrt"]} for name in ROWS}
    return [dry_run(folder, datasets, "--forceall", "--attempt", n) for n in "12"]


@pytest.mark.parametrize("job", ["dataset", "svm-sqrt", "embedding"])
@pytest.mark.parametrize("resource", ["mem_mb", "runtime"])
def test_larger_data_gets_more_memory_and_time(attempts, job, resource):
    assert attempts[0][f"large/{job}"][resource] > attempts[0][f"small/{job}"][resource] > 0


@pytest.mark.parametrize("job", ["svm-sqrt", "embedding"])
def test_only_many_rows_get_several_threads(attempts, job):
    assert attempts[0][f"large/{job}"]["threads"] > attempts[0][f"small/{job}"]["threads"] == 1


@pytest.mark.parametrize(
    "job", ["small/dataset", "small/gram", "small/svm-sqrt", "large/embedding"]
)
def test_a_retry_gets_more_memory_and_time_and_the_same_threads(attempts, job):
    first, second = (attempt[job] for attempt in attempts)
    assert second["mem_mb"] > first["mem_mb"]
    assert second["runtime"] > first["runtime"]
    assert second["threads"] == first["threads"]


def test_a_large_file_is_not_read_on_the_login_node(attempts):
    assert not attempts[0]["large/dataset"]["local"]


@pytest.mark.parametrize("ending", ["bz2", "xz"])
def test_a_packed_file_counts_at_its_unpacked_size(tmp_path, ending):
    with (tmp_path / f"a.csv.{ending}").open("wb") as file:
        file.truncate(15_000_000)
    jobs = dry_run(tmp_path, {"a": {"path": f"a.csv.{ending}"}})
    assert not jobs["a/dataset"]["local"]


def test_the_plugin_s_floor_knows_every_argument_of_the_profile():
    """Version 2.0 lacks --slurm-pass-command-as-script."""
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    assert not Requirement(extras["slurm"][0]).specifier.contains("2.0.3")


def test_only_long_jobs_are_submitted_and_with_the_users_account_and_partition(tmp_path):
    datasets = {"digits": {"loader": "digits", "maps": ["sqrt"]}}
    jobs = dry_run(tmp_path, datasets, SBATCH_ACCOUNT="my-lab", SBATCH_PARTITION="input")
    submitted = {name for name, job in jobs.items() if not job["local"]}
    searches = {f"digits/svm-{map}" for map in MAPS} | {"digits/headline"}
    assert submitted == searches | {"digits/embedding", "digits/model", "claims"}
    assert jobs["claims"]["slurm_account"] == "my-lab"
    assert jobs["claims"]["slurm_partition"] == "input"


STEP = """
import json, numba, os, scipy.linalg, sklearn.svm, threadpoolctl

def run():
    pools = [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]
    accelerate = int(os.environ["VECLIB_MAXIMUM_THREADS"])
    print(json.dumps([numba.get_num_threads(), accelerate, *pools]))
"""
JOB = """
import sys
from types import SimpleNamespace as Named

import numpy  # one BLAS is loaded before the job starts, and SciPy's by the step
from spherekernels.pipeline.workers import run_job

files = {"log": ["job.log"], "input": {}, "output": {}, "wildcards": {}}
params = Named(settings={"step": "step", "source_digest": ""})
run_job(Named(threads=int(sys.argv[1]), params=params, **files))
"""


@pytest.mark.parametrize(("threads", "slurm_cpus"), [("1", ""), ("16", "1")])
def test_blas_and_numba_keep_to_the_jobs_threads(tmp_path, threads, slurm_cpus):
    (tmp_path / "step.py").write_text(STEP)
    inherited = {f"{name}_NUM_THREADS": "4" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
    subprocess.run(
        [sys.executable, "-c", JOB, threads],
        cwd=tmp_path,
        env=os.environ | inherited | {"SLURM_CPUS_PER_TASK": slurm_cpus},
        check=True,
    )
    counts = json.loads((tmp_path / "job.log").read_text().splitlines()[0])
    assert len(counts) > 2
    assert set(counts) == {1}
