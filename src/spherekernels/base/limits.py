"""The sizes past which a file is refused."""

from spherekernels.base.errors import InputError

LIMITS = {
    "bytes": 2 << 30,  # on disk, and again when unpacked
    "rows": 5_000_000,
    "columns": 5_000_000,
    "cells": 500_000_000,  # rows × columns; in a sparse format, the stored entries
}


def check_limit(what: str, count: int) -> None:
    if count > LIMITS[what]:
        raise InputError(
            f"It holds {count:,} {what} or more, and the limit is {LIMITS[what]:,}. "
            "Save a part of the data."
        )


def check_shape(rows: int, columns: int, stored: int | None = None) -> None:
    check_limit("rows", rows)
    check_limit("columns", columns)
    check_limit("cells", rows * columns if stored is None else stored)
