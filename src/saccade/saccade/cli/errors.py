"""Turns what goes wrong in a command into one message and an exit code."""

import errno
import gc
import io
import logging
import sys
from collections.abc import Callable

from saccade_core.errors import BadInput

UNWRITABLE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)


def main(command: Callable[[], int]) -> None:
    logging.basicConfig(format="saccade: warning: %(message)s", level=logging.WARNING)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        sys.exit(command())
    except BadInput as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except ModuleNotFoundError as error:
        from saccade_drivers import extras

        print(f"saccade: {extras.explained(error)}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        if error.errno not in UNWRITABLE:
            raise
        print(f"{error.filename or 'a file'}: cannot be written: {error.strerror}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(0)
    finally:
        gc.freeze()  # or Python's exit collects all that was imported: a fifth of a short command
