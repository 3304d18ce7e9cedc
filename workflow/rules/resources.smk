# Threads, megabytes and minutes, from the size of each job's data. None of them is a rule's
# parameter, so a change here reruns nothing.

from spherekernels.pipeline.digests import data_files
from spherekernels.pipeline.store import count_rows, holds_numbers
from spherekernels.ridge.search import EXACT_ROWS
from spherekernels.kernels.registry import KERNELS
from spherekernels.learner.memory import (
    feature_bytes,
    is_approximate,
    search_bytes,
)
from spherekernels.validation.plan import SEARCH_SAMPLE

PACKED = {".gz", ".bz2", ".xz", ".zip", ".xlsx", ".npz", ".parquet", ".h5ad"}


def rows_in(data):
    """1 while the file is only planned. Snakemake asks again before it starts the job."""
    return count_rows(data) if Path(data).exists() else 1


def memory(base_mb, times_input):
    """Megabytes for a job: a base, plus a multiple of its input, and more on each retry."""
    return lambda wildcards, input, attempt: attempt * int(
        base_mb + times_input * input.size_mb
    )


def minutes(base, per_input_mb=0.02):
    return lambda wildcards, input, attempt: attempt * int(
        base + per_input_mb * input.size_mb
    )


def source_mb(dataset):
    """A guess at the unpacked size of a data set's files. One that is yet to be made has none."""
    return sum(
        path.stat().st_size / 1e6 * (10 if path.suffix.lower() in PACKED else 1)
        for path in map(Path, data_files(DATASETS[dataset]))
        if path.is_file()
    )


# On a cluster, a job of a few seconds would wait longer in the queue than it runs, so it stays on
# the login node. No scheduler kills it there, so a retry would only repeat a mistake.
SMALL_DATA = max(map(source_mb, DATASETS)) <= 100
RETRIES_ON_DATA = 0 if SMALL_DATA else None  # None leaves it to the profile


def reading_memory(wildcards, attempt):
    """A count takes two bytes as text, and eight in each of several copies as a number."""
    return attempt * int(2000 + 20 * source_mb(wildcards.dataset))


def reading_minutes(wildcards, attempt):
    per_mb = 3 if DATASETS[wildcards.dataset].encoder else 0.02
    return attempt * int(10 + per_mb * source_mb(wildcards.dataset))


def gram_memory(wildcards, input, attempt):
    rows = min(rows_in(data_file(wildcards)), STUDY.definiteness.max_rows)
    return attempt * int(1000 + 2 * input.size_mb + 48e-6 * rows**2)


def gram_minutes(wildcards, attempt):
    rows = min(rows_in(data_file(wildcards)), STUDY.definiteness.max_rows)
    return attempt * int(10 + 0.3 * (rows / 1000) ** 3)


def data_file(wildcards):
    return f"{WORK}/{wildcards.dataset}/dataset.npz"


def svm_threads(wildcards, input):
    """A large search takes all of a workstation's cores, so that no second one takes its memory."""
    return 16 if rows_in(input.data) > 4000 else 1


def headline_threads(wildcards, input):
    """With one data set this is the longest job, and the others cannot keep the cores busy."""
    return max(svm_threads(wildcards, input), 4 if len(DATASETS) == 1 else 1)


def searched_kernels(wildcards):
    """A rule that is not for one map may fit any kernel; the model's is for the first data set."""
    if hasattr(wildcards, "map"):
        return VIEWS[wildcards.dataset][wildcards.map]
    return {
        name
        for names in VIEWS[wildcards.get("dataset", FIRST)].values()
        for name in names
    }


def landmarks(wildcards):
    return (
        STUDY.svm.landmarks
        if hasattr(wildcards, "dataset")
        else STUDY.svm.model_landmarks
    )


def svm_memory(wildcards, input, threads, attempt):
    names = searched_kernels(wildcards)
    definite = all(KERNELS[name].positive_definite for name in names)
    rows, svm = rows_in(input.data), STUDY.svm
    search_mb = search_bytes(rows, definite, threads) / 1e6
    if is_approximate(svm.approximate, rows):
        search_mb = (
            feature_bytes(rows, landmarks(wildcards), threads) / 1e6 + 2e-3 * rows
        )
    if holds_numbers(input.data):
        search_mb = 1000 + 48e-6 * threads * min(rows, EXACT_ROWS) ** 2
    return attempt * int(1.1 * search_mb + 2 * input.size_mb)


def headline_memory(wildcards, input, threads, attempt):
    """On small data each thread is a process, with its own mapped copies of the rows."""
    copies_mb = min(threads, 4) * (100 + 8 * min(input.size_mb, 120))
    return svm_memory(wildcards, input, threads, attempt) + attempt * int(copies_mb)


def svm_minutes(wildcards, input, threads, attempt):
    svm = STUDY.svm
    widths = len(svm.width_steps) + len(svm.t_star + STUDY.paper_protocol)
    grid = len(searched_kernels(wildcards)) * widths * len(svm.costs)
    rows = rows_in(input.data)
    folds = svm.folds * svm.repeats_for(rows) if hasattr(wildcards, "dataset") else 1
    work = 1e-3 * grid * folds * (rows / 1000) ** 2
    if is_approximate(svm.approximate, rows):
        refits = (
            len(searched_kernels(wildcards)) * folds * rows * landmarks(wildcards) ** 2
        )
        work = 1e-3 * grid * folds * (SEARCH_SAMPLE / 1000) ** 2 + 3e-11 * refits
    return attempt * int(15 + 0.02 * input.size_mb + work / threads**0.5)


def embedded_rows(input):
    return min(rows_in(input.data), STUDY.embedding.max_rows)


def most_embedded_rows(input):
    whole = STUDY.embedding.all_rows
    return rows_in(input.data) if whole else embedded_rows(input)


def embedding_threads(wildcards, input):
    rows = most_embedded_rows(input)
    return 8 if rows > 4000 else 4 if rows > 1000 else 1


def embedding_memory(wildcards, input, attempt):
    rows = most_embedded_rows(input)
    dense_mb = 60e-6 * min(rows, 5000) ** 2  # above that, the affinities are sparse
    return attempt * int(1000 + 2 * input.size_mb + dense_mb + 0.05 * rows)


def embedding_minutes(wildcards, input, threads, attempt):
    wanted = STUDY.embedding_of(wildcards.dataset)
    settings = len(wanted.affinities) * len(wanted.perplexities) + wanted.sphere
    steps = 2 * (settings + wanted.textbook) * wanted.seeds * wanted.iterations
    work = 1e-4 * steps * (embedded_rows(input) / 1000) ** 2
    work += 2e-4 * most_embedded_rows(input)
    return attempt * int(15 + 0.02 * input.size_mb + work / threads**0.5)
