"""Read a user's matplotlib style file, and refuse what matplotlib would pass over in silence."""

import logging
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

from spherekernels.base.errors import InputError


def read_style(path: str | Path) -> dict[str, Any]:
    """Return the settings in the file."""
    # Slow to import, and every job that plans a study imports this module.
    from matplotlib import font_manager, rc_context, rc_params_from_file

    logger, complaints = logging.getLogger("matplotlib"), BufferingHandler(1000)
    complaints.setLevel(logging.WARNING)
    logger.addHandler(complaints)
    try:
        style: dict[Any, Any] = dict(rc_params_from_file(path, use_default_template=False))
    except UnicodeError:
        raise InputError(f"{path} is no text in UTF-8. Save it as that.") from None
    finally:
        logger.removeHandler(complaints)
    if complaints.buffer:
        complaint = complaints.buffer[0].getMessage().strip().splitlines()[0]
        raise InputError(f"{complaint.rstrip('.')}. Mend or remove that line.")
    if style.get("text.usetex"):
        raise InputError(f"{path}: with text.usetex, LaTeX would run your labels. Remove it.")
    with rc_context(style):
        try:
            font_manager.findfont(font_manager.FontProperties(), fallback_to_default=False)
        except ValueError:
            raise InputError(
                f"{path}: none of its fonts is installed. Install one, or name another."
            ) from None
    return style
