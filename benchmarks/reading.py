"""Time and memory of `read_dataset` at a usual size and at ten times that.

Run `python benchmarks/reading.py`. The files are synthetic. Memory is the most that Python and
NumPy hold at once, measured in a run of its own because the gauge slows the reader.
"""

import argparse
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from spherekernels.read.reader import read_dataset
from timing import best_time, markdown_table, peak_bytes, print_machine

SAMPLES, FEATURES, WORDS = 1000, 1000, 100


def measurements(path: Path, samples: int, rng: np.random.Generator) -> dict[str, Any]:
    header = ",".join(f"x{j}" for j in range(FEATURES))
    np.savetxt(path, rng.random((samples, FEATURES)), "%.5f", ",", header=header, comments="")
    return {"label": None}


def otu_table(path: Path, samples: int, rng: np.random.Generator) -> dict[str, Any]:
    ids = [f"s{i}" for i in range(samples)]
    counts = np.column_stack([np.arange(FEATURES), rng.poisson(0.05, (FEATURES, samples))])
    np.savetxt(path, counts, "%d", "\t", header="\t".join(["#OTU ID", *ids]), comments="")
    labels = path.with_name("labels.csv")
    labels.write_text("id,class\n" + "".join(f"{id},{i % 2}\n" for i, id in enumerate(ids)))
    return {"labels": labels}


def documents(path: Path, samples: int, rng: np.random.Generator) -> dict[str, Any]:
    words = rng.zipf(1.3, (samples, WORDS)) % 20_000
    lines = (f"c{i % 2}\t" + " ".join(f"w{word}" for word in row) for i, row in enumerate(words))
    path.write_text("\n".join(lines))
    return {"format": "documents"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=2)
    repeats = parser.parse_args().repeats
    print_machine()
    rows = []
    for write in (measurements, otu_table, documents):
        for samples in (SAMPLES, 10 * SAMPLES):
            with TemporaryDirectory() as folder:
                path = Path(folder, "data.txt")
                work = partial(read_dataset, path, **write(path, samples, np.random.default_rng(0)))
                rows.append(
                    {
                        "file": write.__name__.replace("_", " "),
                        "samples": f"{samples:,}",
                        "MB on disk": f"{path.stat().st_size / 1e6:.1f}",
                        "seconds": f"{best_time(work, repeats):.2f}",
                        "peak MB": f"{peak_bytes(work) / 1e6:.1f}",
                    }
                )
    print(markdown_table(rows))


if __name__ == "__main__":
    main()
