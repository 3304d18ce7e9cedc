# What each rule hands to its step.

import hashlib

from spherekernels.pipeline.digests import (
    file_digest,
    given_files,
    source_checksum,
    source_digest,
)

DATASETS = STUDY.datasets
VIEWS = {name: STUDY.kernels_by_map(name) for name in DATASETS}
FIRST = next(iter(DATASETS))


wildcard_constraints:
    dataset="[^/]+",
    map="[^/]+",


def step(name, settings=lambda wildcards: {}):
    """A rule's parameters: only the settings that it uses, and a digest of its source.

    They come from a function, so that Snakemake reads no braces in them as wildcards.
    """
    name = f"spherekernels.steps.{name}"
    fixed = {"step": name, "source_digest": source_digest(name)}
    return lambda wildcards: fixed | to_jsonable_python(settings(wildcards))


def made_files(wildcards):
    """A data set's files, if a rule of a workflow around this one makes any of them."""
    names = given_files(DATASETS[wildcards.dataset]) if IS_MODULE else []
    forms = [(name, os.path.relpath(name), os.path.abspath(name)) for name in names]
    made = [next(filter(is_made_by_a_rule, spellings), None) for spellings in forms]
    return [form or name for form, name in zip(made, names)] if any(made) else []


def planned_checksum(wildcards):
    """Return the data files' checksum when the run was planned. A cluster job inherits it."""
    if made_files(wildcards):
        return None  # they are inputs, which Snakemake watches itself
    source = DATASETS[wildcards.dataset].source
    key = hashlib.sha256(f"{Path.cwd()}{source!r}".encode()).hexdigest()[:16]
    if (variable := f"SPHEREKERNELS_PLANNED_{key}") not in os.environ:
        try:
            os.environ[variable] = source_checksum(source) or ""
        except InputError as error:
            sys.exit(f"{MISTAKE}data set {wildcards.dataset}: {error}")
    return os.environ[variable] or None


def data_settings(wildcards):
    return {
        "dataset": wildcards.dataset,
        "source": DATASETS[wildcards.dataset].source,
        "checksum": planned_checksum(wildcards),
        "seed": STUDY.seed,
    }


def located_files(wildcards):
    wanted = DATASETS[wildcards.dataset].downloads
    return [f"{WORK}/{wildcards.dataset}/files.json"] if wanted else []


def same_rows(wildcards):
    other = DATASETS[wildcards.dataset].same_rows_as
    return [f"{WORK}/{other}/dataset.npz"] if other else []


def svm_settings(dataset):
    own = DATASETS[dataset]
    return {
        "svm": STUDY.svm.model_copy(update={"costs": own.costs}),
        "class_weight": own.class_weight,
    }


def searched_scores(dataset):
    """The SVMs among which the model is chosen. With the map auto it needs none."""
    maps = [] if STUDY.auto_kernel(dataset) else VIEWS[dataset]
    return [f"{WORK}/{dataset}/{map}/svm_folds.csv" for map in maps]


def model_settings(dataset):
    return {
        "dataset": dataset,
        "auto_kernel": STUDY.auto_kernel(dataset),
        **svm_settings(dataset),
        "seed": STUDY.seed,
    }


def drawing_settings():
    style = STUDY.figures.style
    return {"folder": OUT or ".", "style_checksum": style and file_digest(style)}


def all_views(wildcards):
    folder = f"{WORK}/{wildcards.dataset}"
    return [f"{folder}/{map}/rows.npz" for map in VIEWS[wildcards.dataset]]


def per_dataset(files, datasets=DATASETS):
    return expand(files, dataset=datasets)


def per_view(files, datasets):
    return [
        path
        for name in datasets
        for path in expand(files, dataset=name, map=VIEWS[name])
    ]


def per_method(files, baseline_files, compared):
    """A data set's SVMs, if its kernels are compared, come first, and then its other learners."""
    return [
        path
        for name in DATASETS
        for path in per_view(files, [name] if name in compared else [])
        + expand(baseline_files, dataset=name, baseline=STUDY.learners(name))
    ]
