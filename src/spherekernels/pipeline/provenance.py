"""What a result was made from."""

import json
import platform
import subprocess
from importlib.metadata import version
from pathlib import Path
from typing import Any

from spherekernels import __version__

FORMAT_VERSION = 1
_PACKAGES = "numpy scipy scikit-learn numba pandas matplotlib seaborn snakemake"


def write_provenance(path: Path, config: dict[str, Any], checksums: dict[str, str]) -> None:
    record = {
        "format_version": FORMAT_VERSION,
        "config": config,
        "versions": {"python": platform.python_version(), "spherekernels": __version__}
        | {name: version(name) for name in [*_PACKAGES.split(), "python-flint", "airportsdata"]},
        "commit": _commit(),
        "data_sha256": checksums,
    }
    path.write_text(json.dumps(record, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def _commit() -> str | None:
    """None for an installed wheel, which may lie inside somebody else's repository."""
    root = Path(__file__).parents[3]
    if not (root / ".git").exists():
        return None
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        return subprocess.check_output(command, cwd=root, text=True).strip()
    except (OSError, subprocess.CalledProcessError):
        return None
