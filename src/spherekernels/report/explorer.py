"""What the explorer shows of one data set, packed for the page. templates/explorer/ draws it."""

import base64
import gzip
import json
import math
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import LinearSegmentedColormap, to_hex

from spherekernels.base.arrays import Array
from spherekernels.maps.globe import EARTH_RADIUS, Chart, points_on_globe
from spherekernels.report.charts import COASTS_FROM, coastlines
from spherekernels.report.colours import FEW_CLASSES, TARGET_COLOURS, class_colours, colour_range
from spherekernels.report.scatter import anchors, places_of
from spherekernels.study.tables import ALL_ROWS, FACT, OVERVIEW, SETTING, Tables, stack
from spherekernels.study.wording import method_name, number, predicted_name, setting_name, spelled

Json: TypeAlias = dict[str, Any]

_TEXT_BYTES = 3_000_000  # of all documents' starts; they pack to about half of that
_SHADES = 64
_MOST_FACTS, _MOST_KINDS, _FACT_LETTERS = 40, 256, 60
_RANKS = {OVERVIEW: 0, ALL_ROWS: 1}  # in the menu
_DIGITS = {"target": 7, "probability": 2}
_ON_TARGETS_SCALE = ("target", "estimate", "low", "high")
_MISTAKES = {"right": "#b8c7d3", "wrong in some repeats": "#E69F00", "wrong": "#b2182b"}
_ERRORS = ["#1b4f9c", "#6baed6", "#e6dcae", "#ef8a62", "#a50f15"]  # not grey, which is no value
_CERTAINTY = ["#67001f", "#d6452b", "#f0a23c", "#9cc3d5"]  # doubt is dark, and so stands out
_MEASURES = {"trustworthiness": "trustworthiness", "recall_10": "recall"}


def can_explore(tables: Tables) -> bool:
    """Whether one data set has an embedding, or places."""
    return len(tables["coordinates"]) > 0 or bool(tables["samples"].latitude.notna().any())


def packed(tables: Tables) -> str:
    """Return `contents` as gzipped JSON in Base64, in which users' text cannot end a <script>."""
    text = json.dumps(contents(tables), ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()


def contents(tables: Tables) -> Json:
    """Return the embedded rows' `columns`, their `views`, and the `colourings` beside the class."""
    points, (method, predictions) = tables["coordinates"], held_out(tables)
    stations = tables["samples"].dropna(subset="latitude")
    rows = stack([stations, points]).drop_duplicates("id").set_index("id")[["label"]]
    target = predicted_name(tables, "target")
    rows = rows.join(tables["samples"].set_index("id")[["target", "text"]]).join(predictions)
    rows = rows.dropna(axis="columns", how="all")
    labels = [*tables["classes"].label, *rows.label.unique(), *rows.get("predicted", rows.label)]
    colours = class_colours(label for label in labels if isinstance(label, str))
    codes = {label: code for code, label in enumerate(colours)}
    columns: Json = {"id": rows.index.tolist()}
    for name, cells in rows.items():
        if name != "text":
            values = cells.map(codes) if name in ("label", "predicted") else cells
            shared = _shared_digits(values) if name in _ON_TARGETS_SCALE else 0
            columns[name] = _numbers(values, _DIGITS.get(name, 5) + shared)
        elif cells.any():
            columns[name] = _shortened(cells.fillna(""))
    views = [
        _view(part, rows.index, codes, tables["embedding"])
        for _, part in points.groupby([*SETTING, "method"], sort=False)
    ]
    if len(stations):
        views.append(_earth(stations, codes))
    facts = tables["facts"].set_index("id").filter(regex=f"^{FACT}").reindex(rows.index).fillna("")
    facts = facts.loc[:, (facts != "").any()].iloc[:, :_MOST_FACTS]
    return {
        "target": target,
        "facts": [_fact(name.removeprefix(FACT), cells) for name, cells in facts.items()],
        "noun": "cluster" if len(tables["cluster_names"]) else "class",
        "columns": columns,
        "classes": list(colours),
        "colours": list(colours.values()),
        "namesClusters": len(colours) > (1 if len(tables["cluster_names"]) else FEW_CLASSES),
        "method": method,
        "colourings": list(_colourings(rows, target)),
        "views": sorted(views, key=lambda view: view["rank"]),
    }


def _view(points: pd.DataFrame, ids: pd.Index, codes: dict[str, int], runs: pd.DataFrame) -> Json:
    """Return one embedding, with whole numbers from −`unit` to `unit` for coordinates."""
    points = points.assign(row=ids.get_indexer(points.id)).sort_values("row")
    places, first = places_of(points), points.iloc[0]
    if places.shape[1] == 2:
        places = places - (places.min(axis=0) + places.max(axis=0)) / 2
        places /= abs(places).max() or 1
    unit = 100 * round(np.sqrt(len(points)) + 10)  # about a fiftieth of the gap between two dots
    run = points[["method", "seed", *SETTING]].head(1).merge(runs).head(1)
    measures = [
        f"{words} {value:.3f}" for name, words in _MEASURES.items() for value in run[name].dropna()
    ]
    setting = OVERVIEW if first.form == OVERVIEW else setting_name(*first[SETTING])
    return _dots(places, points, unit, codes) | {
        "title": f"{spelled(first.method)}, {setting}",
        "rank": _RANKS.get(first.form, 2 if first.method == "tsne" else 3),
        "measures": measures,
    }


def _earth(stations: pd.DataFrame, codes: dict[str, int]) -> Json:
    """Return the view of the first rows where they are, with the `coasts` if it is wide enough."""
    places = points_on_globe(*stations[["latitude", "longitude"]].to_numpy(float).T)
    chart = Chart.of(places)
    corner = np.hypot(*np.abs(chart.box).reshape(2, 2).max(axis=1))
    reach = 1.0 if chart.is_whole else min(1.0, corner / EARTH_RADIUS)
    lines = coastlines().groupby("line") if 2 * reach * EARTH_RADIUS > COASTS_FROM else []
    coasts = [points_on_globe(line.latitude, line.longitude).T.round(3) for _, line in lines]
    return _dots(places, stations.assign(row=range(len(places))), round(30_000 / reach), codes) | {
        "title": "the Earth",
        "rank": -1,
        "measures": [],
        "zoom": 1 / reach,
        "coasts": [coast.tolist() for coast in coasts],
    }


def _dots(places: Array, points: pd.DataFrame, unit: int, codes: dict[str, int]) -> Json:
    named = anchors(places, points.label.to_numpy())
    return {
        "rowSteps": np.diff(points.row, prepend=0).tolist(),  # mostly ones, which pack to nothing
        "unit": unit,
        "axes": np.rint(unit * places.T).astype(int).tolist(),
        "anchors": [[codes[label], dot] for label, dot in named.items()],
    }


def _fact(name: str, cells: pd.Series) -> Json:
    """Return each row's `code` among a fact's `values`, and a colouring with a shade for each."""
    codes, values = pd.factorize(cells.mask(cells == "").str[:_FACT_LETTERS], sort=True)
    numbers = pd.Series(pd.to_numeric(values, errors="coerce")).replace([-np.inf, np.inf], np.nan)
    colouring = None
    if len(values) > FEW_CLASSES and numbers.notna().all():
        ends = colour_range(numbers.to_numpy()[codes[codes >= 0]])
        colouring = _scale(name, numbers, ends)
    elif len(values) <= _MOST_KINDS:
        colours = list(class_colours(values).values())
        colouring = {"name": name, "legend": name, "colours": colours, "kinds": list(values)}
        colouring["shades"] = list(range(len(values)))
    return {"name": name, "values": list(values), "codes": codes.tolist(), "colouring": colouring}


def _colourings(rows: pd.DataFrame, target: str) -> Iterator[Json]:
    """Yield each way to colour: `colours`, each row's `shade` among them or −1, and their key.

    Dots with a higher `layer` are drawn on top, so that a few errors show among many rows.
    """
    if "target" in rows:
        yield _scale(target, rows.target, colour_range(rows.target))
    if "estimate" in rows and "target" in rows:
        errors = rows.estimate - rows.target
        widest = max(map(abs, colour_range(errors)))
        yield _scale("held-out prediction", rows.estimate, colour_range(rows.target))
        yield _scale("held-out error", errors, (-widest, widest), _ERRORS) | {
            "legend": f"prediction minus {target}",
            "layers": [abs(2 * shade - _SHADES + 1) // 16 for shade in range(_SHADES)],
        }
    if "wrong" in rows:
        kinds = [rows.wrong == 0, rows.wrong < rows.repeats, rows.wrong == rows.repeats]
        yield {
            "name": "held-out error",
            "legend": "held-out prediction",
            "colours": list(_MISTAKES.values()),
            "kinds": list(_MISTAKES),
            "layers": [0, 1, 2],
            "shades": np.select(kinds, [0, 1, 2], -1).tolist(),
        }
    if "probability" in rows:
        ends = (min(0.9, np.floor(10 * rows.probability.min()) / 10), 1.0)
        yield _scale("probability", rows.probability, ends, _CERTAINTY) | {
            "legend": "probability of the predicted class",
            "layers": [(_SHADES - 1 - shade) // 16 for shade in range(_SHADES)],
        }


def _scale(name: str, values: pd.Series, ends: Sequence[float], blend: Sequence[str] = ()) -> Json:
    low, high = ends
    ramp = LinearSegmentedColormap.from_list("", blend) if blend else colormaps[TARGET_COLOURS]
    decimals = 2 - int(np.floor(np.log10(high - low)))  # which give the span three digits
    ticks = (round(tick, decimals) + 0.0 for tick in (low, (low + high) / 2, high))
    first, middle, last = (number(tick, ",.10g") for tick in ticks)
    shades = ((values - low) / (high - low) * _SHADES).clip(0, _SHADES - 1).fillna(-1)
    return {
        "name": name,
        "legend": name,
        "colours": [to_hex(shade) for shade in ramp(np.linspace(0, 1, _SHADES))],
        "shades": shades.astype(int).tolist(),
        "ticks": [
            "≤ " * bool(values.min() < low) + first,
            middle,
            "≥ " * bool(values.max() > high) + last,
        ],
    }


def _shared_digits(cells: pd.Series) -> int:
    """Return how many leading digits tell no two numbers apart, as the 20 of years does."""
    span = cells.max() - cells.min()
    return max(0, int(np.log10(cells.abs().max() / span))) if span else 0


def _numbers(cells: pd.Series, digits: int) -> list[float | None]:
    """Return whole numbers as they are, others to these digits, and None for the missing ones."""
    values = cells.to_numpy(float).tolist()
    rounded = (int(value) if value % 1 == 0 else float(f"{value:.{digits}g}") for value in values)
    return [None if math.isnan(value) else value for value in rounded]


def _shortened(texts: pd.Series) -> list[str]:
    """Return the texts, cut to an equal share of the page's room for them."""
    room = max(12, _TEXT_BYTES // len(texts))
    return [
        text if len(text.encode()) <= room else text.encode()[:room].decode(errors="ignore") + "…"
        for text in texts
    ]


def held_out(tables: Tables) -> tuple[str, pd.DataFrame]:
    """Return a method's name and its predictions by id, for one data set.

    The method is the model, or without one the method with the best score. For classes, a row has
    its most frequent `predicted` class, that class's mean `probability`, and how many of its
    `repeats` were `wrong`. For a number, it has the mean `estimate`, `low` and `high`.
    """
    name, rows, scores = spelled("model"), tables["model_predictions"], tables["svm"]
    if rows.empty and len(tables["svm_predictions"]):
        best = scores.sort_values("score", ascending=False, kind="stable").head(1)
        name = method_name(best["map"].iloc[0], best.kernel.iloc[0])
        rows = best[["map", "kernel"]].merge(tables["svm_predictions"])
        rows = rows.reindex(columns=tables["model_predictions"].columns)
    if rows.empty:
        return "", pd.DataFrame()
    if rows.estimate.notna().any():
        means = rows.groupby("id")[["estimate", "low", "high"]].mean()
        return name, means.replace([-np.inf, np.inf], np.nan)  # too few rows for an interval
    votes = rows.groupby(["id", "predicted"]).probability.agg(votes="size", probability="mean")
    votes = votes.sort_values(["votes", "probability"], ascending=False).reset_index()
    mistakes = (rows.label != rows.predicted).groupby(rows.id).agg(wrong="sum", repeats="size")
    return name, votes.drop_duplicates("id").set_index("id").drop(columns="votes").join(mistakes)
