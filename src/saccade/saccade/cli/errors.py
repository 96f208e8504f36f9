"""Turns what goes wrong in a command into one message and an exit code."""

import atexit
import errno
import io
import logging
import os
import sys
from collections.abc import Callable
from typing import NoReturn

from saccade_core.errors import BadInput

UNWRITABLE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)
INTERRUPTED = 130  # Typer's code for Ctrl-C, which is a way to end, and no failure


def main(command: Callable[[], int]) -> NoReturn:
    logging.basicConfig(format="saccade: warning: %(message)s", level=logging.WARNING)
    for stream in _text_streams():
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    code = 1  # of an exception that nothing catches
    atexit.register(lambda: _end_process(code))  # registered first, it runs last
    code = _exit_code(command)
    sys.exit(code)


def _exit_code(command: Callable[[], int]) -> int:
    try:
        return command()
    except SystemExit as end:
        return 0 if end.code == INTERRUPTED else int(end.code or 0)
    except BadInput as error:
        print(error, file=sys.stderr)
        return 2
    except ModuleNotFoundError as error:
        from saccade_drivers import extras

        print(f"saccade: {extras.explained(error)}", file=sys.stderr)
        return 2
    except OSError as error:
        if error.errno not in UNWRITABLE:
            raise
        print(f"{error.filename or 'a file'}: cannot be written: {error.strerror}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 0


def _end_process(code: int) -> NoReturn:
    """Skips the exit handlers of C libraries.

    They free what a daemon thread may still use: OpenSSL's crashes one that is calling a model.
    """
    for stream in _text_streams():
        stream.flush()
    os._exit(code)


def _text_streams() -> list[io.TextIOWrapper]:
    return [it for it in (sys.stdout, sys.stderr) if isinstance(it, io.TextIOWrapper)]
