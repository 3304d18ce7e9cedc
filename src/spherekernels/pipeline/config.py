"""Hold a config to the files and loaders that it names."""

from typing import Any

from spherekernels.base.errors import at, check_choice
from spherekernels.pipeline.digests import data_files, require_file
from spherekernels.read.loaders import LOADERS
from spherekernels.report.style_file import read_style
from spherekernels.study.config import Config, DatasetEntry


def resolve_config(given: dict[str, Any], source: str, needs_files: bool = True) -> Config:
    """Return the checked and complete config. `source` names its file in messages."""
    with at(source):
        config = Config.checked(given)
        for name, entry in config.datasets.items():
            with at(f"At datasets.{name}.loader"):
                config.datasets[name] = _with_loader_defaults(entry)
            with at(f"At datasets.{name}"):
                for path in data_files(config.datasets[name]) if needs_files else ():
                    require_file(path)
        if config.figures.style is not None:
            with at("At figures.style"):
                read_style(require_file(config.figures.style))
    return config


def _with_loader_defaults(entry: DatasetEntry) -> DatasetEntry:
    if entry.loader is None:
        return entry
    check_choice("loader", entry.loader, LOADERS)
    known = ("citation", "terms", "downloads")
    defaults = {k: getattr(LOADERS[entry.loader], k) for k in known if not getattr(entry, k)}
    return DatasetEntry(**entry.model_dump() | defaults)
