"""Data sets that a config names by `loader`. They ship in packages, or are pinned downloads."""

import gzip
import json
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial.distance import cdist

from spherekernels.base.arrays import Array, Matrix
from spherekernels.maps.globe import kilometres, points_on_globe
from spherekernels.read.dataset import Dataset
from spherekernels.read.formats.source import import_extra
from spherekernels.read.recipe import GLOBE_COLUMNS, log_returns
from spherekernels.read.tables.names import numbered
from spherekernels.validation.facts import Facts

_AIRPORT_REGIONS = 6
_CLUMP_RADIUS = 1000  # km
_LARGEST_RETURN = 0.1
_METRES_PER_FOOT = 0.3048
_PREDICTED_GENE = "TP53"


@dataclass(frozen=True)
class Loader:
    """`load` takes the paths of the `downloads`. The rest are defaults of the config's entry."""

    load: Callable[..., Dataset]
    citation: str
    terms: str
    downloads: dict[str, Any] = field(default_factory=dict)


def _dataset(X: Matrix, y: Array, ids: Any, columns: Any, *notes: str) -> Dataset:
    return Dataset(X, y, Facts.of(np.array(ids, str)), np.array(columns, str), np.array(notes, str))


def _from_scikit_learn(name: str) -> Dataset:
    from sklearn import datasets  # slow to import, and the config only asks for the names

    bunch = getattr(datasets, f"load_{name}")()
    y, ids = bunch.target_names.astype(str)[bunch.target], numbered(len(bunch.data), 1)
    return _dataset(bunch.data, y, ids, bunch.feature_names)


def _airport_table() -> pd.DataFrame:
    import airportsdata

    return pd.DataFrame.from_dict(airportsdata.load(), orient="index").sort_index()


def _on_globe(table: pd.DataFrame, y: Array, *notes: str) -> Dataset:
    points = points_on_globe(table.lat.to_numpy(), table.lon.to_numpy())
    return _dataset(points, y, table.index, GLOBE_COLUMNS, *notes)


def _airports() -> Dataset:
    """Airports on S², labelled by the first word of their time zone, for the largest regions."""
    table = _airport_table()
    region = table.tz.str.split("/").str[0]
    table = table[region.isin(region.value_counts().index[:_AIRPORT_REGIONS])]
    return _on_globe(table, region[table.index].to_numpy(dtype=str))


def _elevations() -> Dataset:
    """Airports on S², with their elevation in metres as the number to predict."""
    table = _airport_table()
    return _on_globe(table, _METRES_PER_FOOT * table.elevation.to_numpy(float))


def _from_r(path: str, read: str) -> Any:
    rdata = import_extra("rdata", "stocks")
    with warnings.catch_warnings():
        # The files are ASCII, and R's own classes may stay plain objects.
        warnings.filterwarnings("ignore", "Unknown encoding|Missing constructor")
        return getattr(rdata, read)(path)


def _tumours(path: str) -> Dataset:
    """Each tumour's mutations by gene, without TP53, whose state is the class."""
    calls = _from_r(path, "read_rds").data
    tumours, genes = (calls[name].astype(str) for name in ("Tumor_Sample_Barcode", "Hugo_Symbol"))
    is_other = genes != _PREDICTED_GENE
    (ids, rows), (columns, places) = (
        np.unique(names[is_other].to_numpy(str), return_inverse=True) for names in (tumours, genes)
    )
    is_mutated = np.isin(ids, tumours[~is_other].to_numpy(str))
    notes = [f"The class is whether {_PREDICTED_GENE} is mutated. The columns are the other genes."]
    if lost := tumours.nunique() - len(ids):
        notes.append(f"Left out the tumours with no other mutation: {lost}.")
    y = np.where(is_mutated, f"{_PREDICTED_GENE} mutated", f"{_PREDICTED_GENE} intact")
    return _dataset(sparse.csr_array((np.ones(len(rows)), (rows, places))), y, ids, columns, *notes)


def rainfall_grid(path: str | Path) -> pd.DataFrame:
    """Return the centre (`lat`, `lon`) and a year's `rain` in mm of each one-degree cell."""
    with (gzip.open if Path(path).suffix == ".gz" else open)(path, "rb") as file:
        grid = json.load(file)
    row, column = np.divmod(np.arange(len(grid["values"])), grid["width"])
    return pd.DataFrame({"lat": 86.5 - row, "lon": column - 179.5, "rain": grid["values"]})


def _rainfall(path: str, clumps: int = 0) -> Dataset:
    """The logarithm of the rainfall, in cells that are thinned so that each area counts alike."""
    cells, random = rainfall_grid(path), np.random.default_rng(0)
    cells = cells[random.random(len(cells)) < np.cos(np.radians(cells.lat))]
    note = "The target is ln(1 + mm of rain). Cells are kept with the probability cos(latitude)."
    if clumps:
        points = points_on_globe(cells.lat, cells.lon)
        chords = cdist(points, random.choice(points, clumps, replace=False)).min(axis=1)
        cells = cells[kilometres(chords) < _CLUMP_RADIUS]
        note += f" All lie within {_CLUMP_RADIUS:,} km of one of {clumps} random places."
    cells.index = [f"at {cell.lat} {cell.lon}" for cell in cells.itertuples()]
    return _on_globe(cells, np.log1p(cells.rain.to_numpy(float)), note)


def _stocks(path: str) -> Dataset:
    """Daily log returns by sector. Prices are not adjusted for splits, so returns are clipped."""
    stored = _from_r(path, "read_rda")["stockdata"]
    tickers, sectors, _ = np.asarray(stored["info"], dtype=str).reshape(3, -1)
    returns, cut = log_returns(np.asarray(stored["data"]).T, _LARGEST_RETURN)
    days = numbered(returns.shape[1], 1)
    note = f"Clipped {cut.sum():,} daily log returns at ±{_LARGEST_RETURN}."
    return _dataset(np.ascontiguousarray(returns), sectors, tickers, days, note)


def _on_github(name: str, path: str, sha256: str) -> dict[str, Any]:
    return {name: {"url": f"https://raw.githubusercontent.com/{path}", "sha256": sha256}}


def _tcga(cohort: str, sha256: str) -> Loader:
    folder = "PoisonAlien/TCGAmutations/3474e3412cfa1490db4a84db57e4a732480990a9/inst/extdata"
    return Loader(
        _tumours,
        f"Open-access somatic mutations of The Cancer Genome Atlas ({cohort}), from TCGAmutations",
        "MIT",
        _on_github(f"tcga-{cohort}.RDs", f"{folder}/Firehose/{cohort}.RDs", sha256),
    )


LOADERS = {
    "digits": Loader(
        lambda: _from_scikit_learn("digits"),
        "Optical Recognition of Handwritten Digits (Alpaydin and Kaynak), from the UCI repository",
        "as shipped in scikit-learn",
    ),
    "breast_cancer": Loader(
        lambda: _from_scikit_learn("breast_cancer"),
        "Breast Cancer Wisconsin, Diagnostic (Wolberg, Street and Mangasarian), from UCI",
        "as shipped in scikit-learn",
    ),
    "airports": Loader(_airports, "The airportsdata package", "MIT"),
    "elevations": Loader(_elevations, "The airportsdata package", "MIT"),
    "sp500": Loader(
        _stocks,
        "S&P 500 closing prices, 2003 to 2008, from the R package huge (Zhao et al. 2012)",
        "GPL-2",
        _on_github(
            "stockdata.rda",
            "cran/huge/3bff80f158fb1ff2069dbda50f532bd7ed730130/data/stockdata.rda",
            "e38106c30660cc759e2ad199be0d618cd035bbbd40d7236e93cdc7c5931107d6",
        ),
    ),
    "tp53_brca": _tcga("BRCA", "7b79647b048eb8a3e141432e8622441b3aa6e0461843457cec9efeea1b13d1db"),
    "tp53_lgg": _tcga("LGG", "624c09986c2f580c8cc7b801fdd3d7ab6a91809b4cbdfeb0745dd9c461c23437"),
    "rainfall": Loader(
        _rainfall,
        "Precipitation in 2016 by NOAA's Climate Forecast System, a model; from vega-datasets",
        "public domain",
        _on_github(
            "annual-precip.json",
            "vega/vega-datasets/cad85578e232704bb0453544742440038038c6a2/data/annual-precip.json",
            "b7e8b2cc684c9cdeaef9a658f021faa27c9377e7ce85f93fe670530c0e66794d",
        ),
    ),
}
LOADERS["rain_stations"] = replace(LOADERS["rainfall"], load=partial(_rainfall, clumps=6))
