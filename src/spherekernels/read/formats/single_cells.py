"""Single cells: the matrices of 10x Genomics, as text or HDF5, and AnnData."""

import re
import warnings
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy import sparse

from spherekernels.base.errors import InputError, at, check_choice
from spherekernels.base.limits import check_shape
from spherekernels.read.formats.companions import axis_files
from spherekernels.read.formats.matrices import as_text, check_stored, matrix_table, read_biom
from spherekernels.read.formats.source import import_extra, read_lines, unpack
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
            word, stem = "features" if barcodes else "barcodes", path.name.partition(".mtx")[0]
            wanted, found = re.subn("(?i)matrix", word, stem)
            wanted = wanted if found else f"{stem}_{word}"
            raise InputError(
                f"There is no {wanted}.tsv or {wanted}.tsv.gz beside it. Put it there, or read the "
                f"bare matrix with {spell('samples_in')}: 10x Genomics has its cells in columns."
            )
        return matrix_table(X)
    cells, genes = [row[0] for row in _fields(barcodes)], _fields(features)
    if X.shape == (len(genes), len(cells)):
        X = X.T
    elif X.shape != (len(cells), len(genes)):
        raise InputError(
            f"It has {rows:,} × {columns:,} cells, but {features.name} has {len(genes):,} lines "
            f"and {barcodes.name} has {len(cells):,}. Use the files of one run, without headers."
        )
    table = _gene_table(X, cells, [row[0] for row in genes], [row[:2][-1] for row in genes])
    table.feature_types = [row[2] for row in genes] if min(map(len, genes)) > 2 else None
    table.notes.append(f"{barcodes.name} and {features.name} name the cells and the genes.")
    return table


def read_hdf5(content: bytes, format: str, options: ReadOptions) -> Table:
    """Read a file from BIOM, Cell Ranger or AnnData. Its groups tell which it is."""
    h5py = import_extra("h5py", "biom" if format == "biom" else "anndata")
    with h5py.File(BytesIO(content)) as file:
        if genomes := [n for n in file if f"{n}/barcodes" in file and f"{n}/indptr" in file]:
            return _read_10x(file, genomes, options.layer)
        if "observation" in file:
            return read_biom(file)
        if "obs" in file:
            return _read_anndata(file, content, options.layer)
    raise InputError("It is HDF5, but no matrix of AnnData, Cell Ranger or BIOM. Save it as h5ad.")


def _read_10x(file: Any, genomes: list[str], layer: str | None) -> Table:
    """Read Cell Ranger's group `matrix`, or from before its version 3 the group of one genome."""
    if genomes[1:] and layer not in genomes:
        raise InputError(f"It has the genomes {quote_some(genomes)}. Choose with {spell('layer')}.")
    group = file[layer if genomes[1:] else genomes[0]]
    check_stored(group)

    def text(*names: str) -> list[str]:
        return next((as_text(group[name][()]) for name in names if name in group), [])

    parts = tuple(group[name][()] for name in ("data", "indices", "indptr"))
    X = sparse.csr_array(parts, shape=tuple(group["shape"])[::-1])  # a cell in each stored column
    genes, symbols = text("features/id", "genes"), text("features/name", "gene_names")
    table = _gene_table(X, text("barcodes"), genes, symbols)
    return replace(table, feature_types=text("features/feature_type") or None, layers=genomes)


def _read_anndata(file: Any, content: bytes, asked: str | None) -> Table:
    """Read one matrix of an open h5ad file and the cells' annotations, and nothing else."""
    read = import_extra("anndata.io", "anndata").read_elem
    places = _matrices(file)
    if not places or (asked is None and "X" not in places):
        found = quote_some(places) or "no other"
        raise InputError(f"It has no matrix X, but has {found}. Choose with {spell('layer')}.")
    layer = next((name for name, place in places.items() if place == asked), asked or "X")
    check_choice("layer", layer, places)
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
            as_text(next((var[name] for name in headings if name in var), var.index))
            for headings in (_ID_COLUMNS, _SYMBOL_COLUMNS)
        )
        types = _feature_types(var)
    elif hasattr(X, "columns"):
        X, names = X.to_numpy(np.float64), as_text(X.columns)
    note = f"Read the matrix {layer!r}."
    if len(places) > 1:
        note += f" With {spell('layer')}, choose from {quote_some(places)}."
    table = _gene_table(X, as_text(obs.index), names, symbols)
    table.annotations = dict(zip(as_text(obs.columns), (as_text(obs[c]) for c in obs), strict=True))
    return replace(table, feature_types=types, layers=[asked or layer], notes=[note])


def _gene_table(X: Any, cells: list[str], genes: list[str], symbols: list[str]) -> Table:
    """Name the genes by their symbols. One whose symbol is absent or shared keeps its id."""
    unfit = {"", *repeated(symbols)}
    names = [s if s not in unfit else id for id, s in zip(genes, symbols or genes, strict=True)]
    own = {name: id for name, id in zip(names, genes, strict=True) if id not in ("", name)}
    return matrix_table(X, names, ids=cells, gene_ids=own, samples_in="rows")


def _feature_types(var: Any) -> list[str] | None:
    if "feature_types" in var:
        return as_text(var["feature_types"])
    # Under this name, CELLxGENE has kinds of gene, such as lncRNA.
    types = as_text(var["feature_type"]) if "feature_type" in var else []
    return types if set(GENES) & set(types) else None


def _matrices(file: Any) -> dict[str, str]:
    """Return where an h5ad file has a matrix, by the name that a user gives it."""
    places = {
        name: place
        for name, place in (("X", "X"), ("raw", "raw.X"), ("raw", "raw/X"))
        if place in file and file[place].attrs.get("encoding-type") != "null"
    }
    for group in ("layers", "obsm"):
        item = file.get(group, {})
        # Before AnnData 0.7, obsm was one array of records.
        for name in item.dtype.names if hasattr(item, "dtype") else item:
            places[f"{group}/{name}" if name in places else name] = f"{group}/{name}"
    return places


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


def _fields(path: Path) -> list[list[str]]:
    with at(path.name):
        lines = filter(str.strip, read_lines(unpack(path)[1], None)[0])
    separator = "," if ".csv" in path.name else "\t"
    return [[clean_text(cell).strip('"') for cell in line.split(separator)] for line in lines]
