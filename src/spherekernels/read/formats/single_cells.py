"""Single cells: the matrices of 10x Genomics, as text or HDF5, and AnnData."""

import re
import warnings
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy import sparse

from spherekernels.base.errors import InputError, check_choice
from spherekernels.base.limits import check_shape
from spherekernels.read.formats.companions import axis_files
from spherekernels.read.formats.matrices import as_text, check_stored, matrix_table
from spherekernels.read.formats.source import errors_about, import_extra, read_lines, unpack
from spherekernels.read.notes import quote_some
from spherekernels.read.options import ReadOptions, spell
from spherekernels.read.tables.features import GENES
from spherekernels.read.tables.names import clean_text, repeated
from spherekernels.read.tables.table import Table

_ID_COLUMNS = ("gene_ids", "gene_id", "ensembl_id", "feature_id")
_SYMBOL_COLUMNS = ("feature_name", "gene_symbols", "gene_symbol", "gene_name", "symbol")


def read_matrix_market(content: bytes, path: Path, options: ReadOptions) -> Table:
    """Read a Matrix Market file, with the genes and cells that 10x Genomics names beside it."""
    from scipy.io import mminfo, mmread

    rows, columns, entries = mminfo(BytesIO(content))[:3]
    check_shape(rows, columns, entries)
    X = mmread(BytesIO(content))
    barcodes, features = axis_files(path)
    if barcodes is None or features is None:
        is_10x = re.match(r"GS[EM]\d", path.name) or b"%metadata_json" in content[:200]
        is_10x = is_10x or any("barcodes" in p.name.lower() for p in path.parent.glob("*"))
        if (barcodes or features or is_10x) and options.samples_in is None:
            raise _no_axis_file(path, "features" if barcodes else "barcodes")
        return matrix_table(X)
    cells, genes = [row[0] for row in _fields(barcodes)], _fields(features)
    if X.shape == (len(genes), len(cells)):
        X = X.T
    elif X.shape != (len(cells), len(genes)):
        raise InputError(
            f"It has {rows:,} × {columns:,} cells, but {features.name} has {len(genes):,} lines "
            f"and {barcodes.name} has {len(cells):,}. Use the files of one run, without headers."
        )
    return _gene_table(
        X,
        [row[0] for row in genes],
        [row[:2][-1] for row in genes],
        ids=cells,
        samples_in="rows",
        feature_types=[row[2] for row in genes] if min(map(len, genes)) > 2 else None,
        notes=[f"{barcodes.name} and {features.name} name the cells and the genes."],
    )


def read_10x_hdf5(file: Any, options: ReadOptions) -> Table:
    """Read Cell Ranger's group `matrix`, or from before its version 3 the group of one genome."""
    groups = groups_10x(file)
    if not groups:
        raise InputError("It is no matrix from Cell Ranger, such as filtered_feature_bc_matrix.h5.")
    if len(groups) > 1:
        if options.layer is None:
            raise InputError(
                f"It has the genomes {quote_some(groups)}. Choose with {spell('layer')}."
            )
        check_choice("layer", options.layer, groups)
    group = file[options.layer if len(groups) > 1 else groups[0]]
    check_stored(group)
    genes, cells = map(int, group["shape"])
    parts = tuple(group[name][()] for name in ("data", "indices", "indptr"))
    types = group.get("features/feature_type")
    return _gene_table(
        sparse.csr_array(parts, shape=(cells, genes)),  # stored by column, with a cell in each
        as_text(group["features/id" if "features" in group else "genes"][()]),
        as_text(group.get("features/name", group.get("gene_names", np.array([])))[()]),
        ids=as_text(group["barcodes"][()]),
        samples_in="rows",
        feature_types=None if types is None else as_text(types[()]),
        layers=groups,
    )


def read_anndata(file: Any, content: bytes, options: ReadOptions) -> Table:
    """Read one matrix of an open h5ad file and the cells' annotations, and nothing else."""
    read = import_extra("anndata.io", "anndata").read_elem
    places = _matrices(file)
    layer = _chosen(places, options.layer)
    place = places[layer]
    with warnings.catch_warnings(action="ignore"):
        if "encoding-type" in file.attrs:
            genes = file["raw/var" if layer == "raw" else "var"]
            check_stored(file[place], file["obs"], genes)
            X, obs, var = read(file[place]), read(file["obs"]), read(genes)
        else:
            check_stored(file)
            X, obs, var = _read_old_anndata(content, place)
    names, symbols, types = [], [], None
    if not place.startswith("obsm/"):
        names, symbols = (
            _texts(next((var[name] for name in headings if name in var), var.index))
            for headings in (_ID_COLUMNS, _SYMBOL_COLUMNS)
        )
        types = _feature_types(var)
    elif hasattr(X, "columns"):
        X, names = X.to_numpy(np.float64), _texts(X.columns)
    note = f"Read the matrix {layer!r}."
    if len(places) > 1:
        note += f" With {spell('layer')}, choose from {quote_some(places)}."
    return _gene_table(
        X,
        names,
        symbols,
        ids=_texts(obs.index),
        annotations=dict(zip(_texts(obs.columns), (_texts(obs[c]) for c in obs), strict=True)),
        samples_in="rows",
        feature_types=types,
        layers=[options.layer or layer],
        notes=[note],
    )


def _gene_table(X: Any, genes: list[str], symbols: list[str], **more: Any) -> Table:
    """Name the genes by their symbols. One whose symbol is absent or shared keeps its id."""
    unfit = {"", *repeated(symbols)}
    names = [s if s not in unfit else id for id, s in zip(genes, symbols or genes, strict=True)]
    own = {name: id for name, id in zip(names, genes, strict=True) if id not in ("", name)}
    return matrix_table(X, names, gene_ids=own, **more)


def _feature_types(var: Any) -> list[str] | None:
    if "feature_types" in var:
        return _texts(var["feature_types"])
    # Under this name, CELLxGENE has kinds of gene, such as lncRNA.
    types = _texts(var["feature_type"]) if "feature_type" in var else []
    return types if set(GENES) & set(types) else None


def _matrices(file: Any) -> dict[str, str]:
    """Return where an h5ad file has a matrix, by the name that a user gives it."""
    if "obs" not in file:
        raise InputError("It is HDF5, but not from AnnData, Cell Ranger or BIOM. Save it as h5ad.")
    places = {"X": "X", "raw": "raw/X" if "raw/X" in file else "raw.X"}
    places = {
        name: place
        for name, place in places.items()
        if place in file and file[place].attrs.get("encoding-type") != "null"
    }
    for group in ("layers", "obsm"):
        item = file.get(group, {})
        # Before AnnData 0.7, obsm was one array of records.
        for name in item.dtype.names if hasattr(item, "dtype") else item:
            places[f"{group}/{name}" if name in places else name] = f"{group}/{name}"
    return places


def _chosen(places: dict[str, str], layer: str | None) -> str:
    if not places:
        raise InputError("It has no matrix: no X, no raw, no layer and nothing in obsm.")
    if layer is None and "X" not in places:
        raise InputError(
            f"It has no matrix X, but has {quote_some(places)}. Choose with {spell('layer')}."
        )
    layer = next((name for name, place in places.items() if place == layer), layer or "X")
    check_choice("layer", layer, places)
    return layer


def _read_old_anndata(content: bytes, place: str) -> tuple[Any, Any, Any]:
    """Read a layout from before AnnData 0.8, which only its reader of whole files knows."""
    with TemporaryDirectory() as folder:
        (path := Path(folder, "data.h5ad")).write_bytes(content)
        data = import_extra("anndata", "anndata").read_h5ad(path)
    group, _, name = place.partition("/")
    if group in ("layers", "obsm"):
        return getattr(data, group)[name], data.obs, data.var
    part = data if place == "X" else data.raw
    return part.X, data.obs, part.var


def groups_10x(file: Any) -> list[str]:
    """Return the groups of an open HDF5 file that hold a matrix from Cell Ranger."""
    parts = {"barcodes", "data", "indices", "indptr", "shape"}
    return [name for name, item in file.items() if hasattr(item, "keys") and parts <= set(item)]


def _texts(cells: Any) -> list[str]:
    """Return a pandas column or index as text."""
    return as_text(np.where(cells.isna(), "", np.asarray(cells.astype(object))))


def _fields(path: Path) -> list[list[str]]:
    with errors_about(path.name):
        lines = filter(str.strip, read_lines(unpack(path)[1], None)[0])
    separator = "," if ".csv" in path.name else "\t"
    return [[clean_text(cell).strip('"') for cell in line.split(separator)] for line in lines]


def _no_axis_file(path: Path, word: str) -> InputError:
    stem = path.name.partition(".mtx")[0]
    wanted, found = re.subn("(?i)matrix", word, stem)
    wanted = wanted if found else f"{stem}_{word}"
    return InputError(
        f"There is no {wanted}.tsv or {wanted}.tsv.gz beside it. Put that file there, or read the "
        f"bare matrix by setting {spell('samples_in')}: 10x Genomics has its cells in columns."
    )
