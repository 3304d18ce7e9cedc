"""`make test-slurm`: a small study on a real Slurm, with a job and then the command killed."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import yaml
from one_node import one_node_cluster, output, wait_for

PROGRAM = Path(sys.executable).with_name("spherekernels")
STUDY = {
    "study": "small",
    "results_here": True,
    "theory": False,
    "model": True,
    "datasets": {"digits": {"loader": "digits", "max_rows": 1010, "maps": ["sqrt"]}},
    "definiteness": {"max_rows": 60},
    "svm": {
        "folds": 3,
        "repeats": 1,
        "width_steps": [-1, 1],
        "costs": [1, 100],
        "learning_curve": [4],
    },
    # Just enough rows for a second thread.
    "embedding": {"max_rows": 1010, "iterations": 250, "perplexities": [10], "textbook": False},
}
# This cluster has no accounting database, and nobody else to be polite to.
SITE = {
    "max-threads": 2,
    "slurm-status-command": "squeue",
    "slurm-no-account": True,
    "slurm-init-seconds-before-status-checks": 2,
    "seconds-between-status-checks": 2,
}
FIELDS = {
    "id": "%i",
    "name": "%k",
    "state": "%T",
    "partition": "%P",
    "cpus": "%c",
    "memory": "%m",
    "time": "%l",
}


def write_yaml(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump(content, sort_keys=False))


@contextmanager
def started(folder, *options):
    process = subprocess.Popen(
        [PROGRAM, "run", folder / "config.yaml", *options],
        env=os.environ | {"SBATCH_PARTITION": "chosen", "SBATCH_ACCOUNT": ""},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )
    try:
        yield process
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def running(folder, *options):
    """Run the study in `folder` through the command line, and wait for it to succeed."""
    with started(folder, *options) as process:
        yield process
        said = process.communicate(timeout=1800)[0]
    if process.returncode:
        logs = [*folder.glob(".snakemake/slurm_logs/**/*.log"), *folder.glob("logs/*.txt")]
        sys.exit("\n".join([*(log.read_text()[-3000:] for log in logs), said]))


def jobs():
    lines = output("squeue", "-h", "-t", "all", "-S", "i", "-o", "|".join(FIELDS.values()))
    return [dict(zip(FIELDS, line.split("|"), strict=True)) for line in lines.splitlines()]


def embedding_jobs():
    return [job for job in jobs() if job["name"].startswith("rule_embedding")]


def cancel_halfway(folder, process):
    """Cancel the embedding once it has logged its first layout."""
    log = folder / "logs/digits/embedding.log"
    wait_for(
        lambda: process.poll() is not None or (log.exists() and "KL" in log.read_text()),
        "the embedding's first layout",
        seconds=900,
    )
    if process.poll() is None:
        output("scancel", embedding_jobs()[0]["id"])


def processes_of(job):
    """All of them: `scancel --signal=STOP` leaves the step that does the work running."""
    return [
        process
        for process in psutil.process_iter(["environ"])
        if (process.info["environ"] or {}).get("SLURM_JOB_ID") == job["id"]
    ]


def kill_and_resume(folder):
    """Kill the command with all its processes while a job runs, and run it again at once.

    Return the states of that job, at the kill and in the end, and of those that replaced it.
    """
    log, earlier = folder / "logs/digits/embedding.log", len(embedding_jobs())
    with started(folder, "--slurm") as process:
        wait_for(lambda: log.exists() and "KL" in log.read_text(), "the first layout", seconds=900)
        os.killpg(process.pid, signal.SIGKILL)
    orphan = embedding_jobs()[earlier]
    (drafts,) = log.parent.glob("embedding.*.partial")
    # Held still, so that it is sure to be alive when its successor starts.
    held = processes_of(orphan)
    for process in held:
        process.suspend()
    with running(folder, "--slurm"):
        wait_for(lambda: log.exists() and "Waiting" in log.read_text(), "the second job", 900)
        overlapped = drafts.exists()
        for process in held:
            process.resume()
    return [orphan["state"], overlapped, *(job["state"] for job in embedding_jobs()[earlier:])]


def refusal(folder):
    write_yaml(folder / "config.yaml", STUDY)
    write_yaml(folder / "profiles/default/config.yaml", SITE)
    command = [PROGRAM, "run", folder / "config.yaml", "--slurm"]
    return subprocess.run(command, capture_output=True, text=True).stderr


def tables(folder):
    return {path.name: path.read_bytes() for path in (folder / "tables").iterdir()}


def check(holds, claim):
    print("ok    " if holds else "FAILED", claim)
    return holds


def main(scratch):
    cluster, local = scratch / "Zoé's {small} study", scratch / "local"
    killed = scratch / "killed"
    for folder in (cluster, local, killed):
        write_yaml(folder / "config.yaml", STUDY)
    write_yaml(cluster / "profiles/default/config.yaml", SITE)
    write_yaml(killed / "profiles/default/config.yaml", SITE | {"max-threads": 1})
    write_yaml(local / "profiles/default/config.yaml", {"max-threads": 1})
    with one_node_cluster() as addresses:
        print(f"{output('sinfo', '--version')} on {', '.join(addresses)}, in {cluster.name!r}")
        refused = "Slurm jobs cannot run in" in refusal(scratch / "Zoé's $one")
        start = time.monotonic()
        with running(cluster, "--slurm") as process:
            cancel_halfway(cluster, process)
        print(f"The study took {time.monotonic() - start:.0f} s, with these jobs:")
        submitted, (first, *retries) = jobs(), embedding_jobs()
        for job in submitted:
            print("{id:>3} {name:40} {state:10} {cpus} CPU {memory:>6} {time:>6}".format(**job))
        with running(cluster, "--slurm"):
            pass
        resubmitted = len(jobs()) - len(submitted)
        resumed = kill_and_resume(killed)
    with running(local):
        pass
    expected, found = tables(local), tables(cluster)
    differing = sorted({name for name, _ in expected.items() ^ found.items()})
    states = [job["state"] for job in (first, *retries)]
    results = [
        check(states == ["CANCELLED", "COMPLETED"], "the cancelled job was retried"),
        check(
            bool(retries) and all(retries[0][key] != first[key] for key in ("memory", "time")),
            "the retry asked for new amounts of memory and time",
        ),
        check({job["partition"] for job in submitted} == {"chosen"}, "SBATCH_PARTITION was obeyed"),
        check(first["cpus"] == "2", "the embedding got 2 CPUs here, and 1 in the local run"),
        check(refused, "a folder that a job would misread was refused"),
        check(resubmitted == 0, "a second run submitted nothing"),
        check(
            bool(expected) and not differing,
            f"{len(expected)} tables equal a local run's, byte for byte {' '.join(differing)}",
        ),
        check(
            resumed == ["RUNNING", True, "COMPLETED", "COMPLETED"],
            f"a run resumed beside a job of its killed forerunner, and both jobs ended: {resumed}",
        ),
        check(tables(killed) == expected, "the resumed run's tables equal the local run's too"),
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda *_: sys.exit("Stopped."))  # so that the clean-up runs
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
