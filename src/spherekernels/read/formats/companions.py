"""The files of a 10x Genomics run: the matrix in a folder, and the lists that name its axes.

Every job of the workflow needs them for its checksums, so this module imports no library.
"""

import re
from pathlib import Path

_ENDING = re.compile(r"\.(mtx|tsv|txt|csv)(\.(gz|bz2|xz|zip))?$")
_AXES = ("(?i:barcodes)", "(?i:features|genes)")
_MATRIX = ("(?i:matrix)", "(?i:counts?([-_.]?matrix)?)")
# From the folder itself down to where Cell Ranger 3 and 2 put the matrix of the cells.
_PLACES = (
    "",
    "filtered_feature_bc_matrix/",
    "outs/filtered_feature_bc_matrix/",
    "filtered_gene_bc_matrices/*/",
    "outs/filtered_gene_bc_matrices/*/",
)


def matrices_in(folder: Path) -> list[Path]:
    """Return the Matrix Market files of a folder. One that is there packed too counts once."""
    for place in _PLACES:
        found = sorted(filter(_is_listed, folder.glob(place + "*.mtx*")), reverse=True)
        if found:
            return sorted({(p.parent, _ENDING.sub("", p.name)): p for p in found}.values())
    return []


def data_file(path: Path) -> Path:
    """Return the one matrix that a folder stands for, or else the path itself."""
    found = matrices_in(path) if path.is_dir() else []
    return found[0] if len(found) == 1 else path


def axis_files(path: Path) -> tuple[Path | None, Path | None]:
    """Return the barcodes and the features beside a matrix, each None if it is not there.

    They share the matrix's name but for one word, as GSM1_barcodes.tsv and GSM1_matrix.mtx do.
    GEO may also hold one list of features for a whole series, which belongs to no one run.
    """
    if ".mtx" not in path.name:
        return None, None
    beside = [p for p in sorted(path.parent.glob("*")) if _is_listed(p) and ".mtx" not in p.name]
    barcodes, features = (
        {_run(p.name, word): p for p in reversed(beside) if re.search(word, p.name)}
        for word in _AXES
    )
    runs = [_run(path.name, word) for word in _MATRIX]
    run = next((run for run in runs if run in barcodes), runs[0])
    # GSM starts the name of a sample's file, and GSE that of a series'.
    shared = [p for other, p in features.items() if other not in barcodes and other[:3] != "GSM"]
    is_series = run and run in barcodes and len(shared) == 1
    return barcodes.get(run), features.get(run) or (shared[0] if is_series else None)


def companions(path: Path) -> list[Path]:
    """Return the files that are read along with this one."""
    barcodes, features = axis_files(path)
    return [barcodes, features] if barcodes and features else []


def _is_listed(path: Path) -> bool:
    return bool(_ENDING.search(path.name)) and path.name[0] != "." and path.is_file()


def _run(name: str, word: str) -> str:
    """Return what is left of a file's name without its ending and the word for its content."""
    rest = re.sub(rf"(.*){word}", r"\1", _ENDING.sub("", name))
    return re.sub(r"[-_.]+", "_", rest).strip("_")
