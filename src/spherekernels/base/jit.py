"""One way to compile a hot loop: on first use, without the GIL, and cached on disk if possible.

Compiled functions that call each other must share a file, or numba's cache goes stale.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import njit
from numba.core.compiler_lock import global_compiler_lock

from spherekernels.base.locks import in_turn


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    options = {"nogil": True, "error_model": "numpy", **options}
    try:
        # numba falls back to the user's cache folder when the install is read-only.
        loop = njit(cache=True, **options)(function)
    except RuntimeError:
        # No folder is writable, as on some cluster nodes. NUMBA_CACHE_DIR cures that.
        return njit(**options)(function)
    if loop is not function:  # as it is under NUMBA_DISABLE_JIT
        _compile_in_turn(loop, f"{function.__module__}.{function.__name__}.lock")
    return loop


def _compile_in_turn(loop: Any, lock_name: str) -> None:
    """Let one process at a time compile the loop, so that the others find it in the cache.

    numba numbers its cache's files without a lock. Two processes that compile at once, for other
    types or on other CPUs, could take one number, and later load each other's machine code.
    """
    compile_now = loop.compile

    def compile(signature: Any) -> Any:
        # numba's lock comes first, as it does for a loop that another one calls.
        with global_compiler_lock, in_turn(Path(loop.stats.cache_path, lock_name)):
            return compile_now(signature)

    loop.compile = compile
