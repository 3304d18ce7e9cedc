"""The `spherekernels` command. A command's module loads only to run, so help is instant."""

import io
import sys
from collections.abc import Callable, Sequence
from importlib import import_module

from spherekernels.base.errors import MISTAKE, NO_ROOM, InputError, cannot_write
from spherekernels.cli.arguments import build_parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    return exit_status(lambda: import_module(f"{__name__}.{arguments.command}").execute(arguments))


def exit_status(command: Callable[[], None]) -> int:
    """Run the command, and turn what stops it into one line and a status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal may lack a label's letters
    try:
        command()
    except InputError as error:
        print(MISTAKE + str(error), file=sys.stderr)
        return 1
    except BrokenPipeError:
        return 141
    except OSError as error:
        cause = f"{error.filename or 'A file'}: {error.strerror or error}."
        if error.filename and error.errno in NO_ROOM:
            cause = cannot_write(error.filename, error)
        print(MISTAKE + cause, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\nspherekernels: stopped. The same command resumes a run.", file=sys.stderr)
        return 130
    return 0
