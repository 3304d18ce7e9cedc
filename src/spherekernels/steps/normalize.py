"""Put a data set under one map, or record why that map cannot take it."""

from pathlib import Path

from spherekernels.maps.sphere import UnfitMapError
from spherekernels.maps.views import make_view
from spherekernels.pipeline.store import load_dataset, save_view
from spherekernels.study.tables import Table

MAPS = Table("maps", "dataset map n used reason")
TABLES = (MAPS,)


def run(data: Path, view: Path, summary: Path, dataset: str, map: str, required: bool) -> None:
    """`required` is set when the data set has no other map to fall back on."""
    loaded = load_dataset(data)
    row = {"dataset": dataset, "map": map}
    try:
        mapped = make_view(loaded.X, map, loaded.places)
    except UnfitMapError as error:
        if required:
            raise
        save_view(view, None)
        MAPS.write(summary, [row | {"used": False, "reason": str(error)}])
    else:
        save_view(view, mapped)
        MAPS.write(summary, [row | {"used": True, "n": mapped.n}])
