"""Small studies, run through the real Snakemake in a folder of their own."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from spherekernels.maps.kinds import are_places
from spherekernels.pipeline.config import resolve_config
from spherekernels.pipeline.store import save_dataset
from spherekernels.read.dataset import Dataset
from spherekernels.read.options import ReadOptions
from spherekernels.steps import checks, dataset, folds, headline, normalize, svm, tables
from spherekernels.study.stages import SvmSettings
from spherekernels.validation.facts import Facts

ROOT = Path(__file__).parents[1]
FORMAT_1 = ROOT / "tests/released/format_1"
INTERFACE_1 = json.loads((FORMAT_1 / "interface.json").read_text())
CACHE = "__pycache__"
AWKWARD_LABELS = ["<b>bold</b>", "$x^2$ $", "=1+1", "None"]


def signed_table(seed=0):
    """Four clusters with negative values, which the sqrt map cannot take."""
    rng = np.random.default_rng(seed)
    y = np.arange(60) % 4
    table = pd.DataFrame(3 * np.eye(5)[y] + rng.normal(size=(60, 5)), columns=list("abcde"))
    return table.assign(**{"class": np.array(AWKWARD_LABELS)[y]})


def finish(process, fails=False):
    output = process.communicate()[0]
    assert (process.returncode != 0) == fails, output
    return output


def jobs_in(output):
    return re.findall(r"log: results/small/logs/(\S+)\.log", output)


def wait_until(condition, process):
    while not condition():
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.02)


def share_compiled_loops(package):
    """Let a copy of the package use the checkout's cache. numba knows a file by its content."""
    for module in package.rglob("__init__.py"):
        cache = ROOT / "src/spherekernels" / module.parent.relative_to(package) / CACHE
        cache.mkdir(exist_ok=True)
        (module.parent / CACHE).symlink_to(cache)


class Study:
    """A clone's folder with a small config. With `own_source`, a test may edit its `src`."""

    def __init__(self, folder, own_source=False):
        self.folder = folder
        self.results = folder / "results/small"
        self.data_file = folder / "my {data} é.csv"
        self.config = {
            "study": "small",
            "maps": ["sqrt", "l2"],
            "baselines": ["none", "standardized"],
            "datasets": {
                "digits": {"loader": "digits", "max_rows": 120, "maps": ["auto", "sqrt"]},
                "signed": {
                    "path": self.data_file.name,
                    "baselines": ["none", "forest", "logistic"],
                },
            },
            "definiteness": {"max_rows": 60},
            "svm": {
                "folds": 3,
                "repeats": 1,
                "width_steps": [-1, 1],
                "costs": [1, 100],
                "learning_curve": [4],
            },
            "embedding": {"iterations": 120, "seeds": 2, "perplexities": [10]},
        }
        for name in ("workflow", "config"):
            shutil.copytree(ROOT / name, folder / name)
        shutil.copy(ROOT / "Snakefile", folder)
        signed_table().to_csv(self.data_file, index=False)
        self.environment = dict(os.environ)
        if own_source:
            shutil.copytree(ROOT / "src", folder / "src", ignore=shutil.ignore_patterns(CACHE))
            share_compiled_loops(folder / "src/spherekernels")
            # Its edited modules' bytecode stays out of the shared cache.
            self.environment |= {"PYTHONPATH": str(folder / "src"), "PYTHONDONTWRITEBYTECODE": "1"}

    def start(self, *command):
        (self.folder / "small.yaml").write_text(yaml.safe_dump(self.config, sort_keys=False))
        return subprocess.Popen(
            [sys.executable, "-m", *command],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def start_make(self, cores=2):
        """Start the study as `make run` does."""
        return self.start("spherekernels.cli.in_clone", "small.yaml", "--cores", str(cores))

    def make(self, cores=2, fails=False):
        return finish(self.start_make(cores), fails)

    def snakemake(self, *options, fails=False):
        command = ["snakemake", "--cores", "2", "--nolock", "--rerun-incomplete"]
        return finish(self.start(*command, "--configfile", "small.yaml", *options), fails)

    def rerun(self):
        """The logs of the jobs that a run starts."""
        (log := self.results / "logs/snakemake.txt").unlink()
        self.make()
        return jobs_in(log.read_text())

    def planned(self, *targets):
        """The logs of the jobs that a run would start, such as digits/svm-sqrt."""
        return set(jobs_in(self.snakemake("--dry-run", *targets)))

    def tables(self):
        return {path.name: path.read_bytes() for path in (self.results / "tables").iterdir()}


def resolved(config):
    return resolve_config(config, "my.yaml").as_written()


def dataset_of(X, y, groups=None, columns=None, facts=None):
    """`facts` has further columns by name. "split" and "cohort" get those roles."""
    names = [np.char.add(k, np.arange(n).astype(str)) for k, n in zip("rc", X.shape, strict=True)]
    others = dict(facts or {})
    groups = None if groups is None else np.array(groups, str)
    known = Facts.of(
        names[0], group=groups, **{k: others.pop(k, None) for k in ("split", "cohort")}
    )
    table = known.table.assign(**{name: np.array(cells, str) for name, cells in others.items()})
    return Dataset(X, y, replace(known, table=table), np.array(columns or names[1]))


def run_steps(
    folder, X, y, groups=None, auto_kernel=None, columns=None, facts=None, roles=(), **settings
):
    """The tables of a study of one kernel, from its steps called in turn, without Snakemake."""
    decision = [settings.pop(name, None) for name in ("positive", "specificity")]
    settings = SvmSettings(
        **{"repeats": 1, "width_steps": [0], "costs": [1], "learning_curve": []} | settings
    )
    data, view, drawn = (folder / f"{name}.npz" for name in ("data", "view", "folds"))
    given = dataset_of(X, y, groups, columns, facts)
    facts, grouping = dataset.grouped(given, ReadOptions(group=None if groups is None else "group"))
    save_dataset(data, replace(given, facts=replace(facts, roles=facts.roles | dict(roles))))
    sizes = {
        "dataset": "d",
        "rows": len(y),
        "source_rows": len(y),
        "checksum": "-",
        "grouping": grouping,
        "are_places": are_places(X),
        "columns": X.shape[1],
    }
    dataset.DATASETS.write(
        folder / "datasets.csv", [sizes | {"classes": len(set(y)) * (y.dtype.kind != "f")}]
    )

    dataset.write_samples(folder / "samples.csv", "d", given)

    def files(declared, where=folder):
        where.mkdir(exist_ok=True)
        return [where / f"{table.name}.csv" for table in declared]

    folds.run(data, drawn, folder / "plans.csv", "d", "d", settings, 0, decision[0])
    checks.run(data, drawn, files(checks.TABLES), "d")
    normalize.run(data, view, folder / "maps.csv", "d", "l2", True)
    svm.run(data, view, drawn, files(svm.TABLES), "d", ["vmf"], settings, None, 20, 0)
    scores = [folder / "svm_folds.csv"]
    how = auto_kernel, settings, None, 0, scores, *decision
    headline.run(data, drawn, files(headline.TABLES), "d", *how)
    gathered = files(tables.DATA_TABLES, folder / "tables")
    tables.run(list(folder.glob("*.csv")), gathered)
    return tables.read_study(gathered)
