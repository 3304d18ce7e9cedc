"""Find or fetch a data set's pinned files, and note where they are."""

import json
from pathlib import Path

from spherekernels.pipeline.downloads import fetch
from spherekernels.study.sources import Download

_CACHE = Path("results/downloads")


def run(located: Path, downloads: dict[str, Download], data_folder: str | None) -> None:
    folders = [] if data_folder is None else [Path(data_folder).expanduser()]
    paths = {
        name: str(fetch(name, pinned.url, pinned.sha256, _CACHE, folders))
        for name, pinned in downloads.items()
    }
    located.write_text(json.dumps(paths))
