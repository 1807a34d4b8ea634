"""The one place where errors become exit codes."""

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from shiftaudit.runtime.errors import InputError

BAD_INPUT, OUR_BUG, INTERRUPTED = 2, 3, 130


@contextmanager
def exit_codes() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        _stop(BAD_INPUT, f"Error: {error}")
    except MemoryError:
        _stop(BAD_INPUT, "Error: out of memory. Use fewer rows, columns or --jobs.")
    except KeyboardInterrupt:
        _stop(INTERRUPTED, "Interrupted.")
    except Exception:
        traceback.print_exc()
        _stop(OUR_BUG, "This is a bug in shiftaudit. Please report it with the lines above.")


@contextmanager
def writing_stdout() -> Iterator[None]:
    """A reader that has gone, as `head` does, must not change the verdict."""
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        # Otherwise Python would meet the same error again when it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"Cannot write the output: {error.strerror}.") from error


def _stop(code: int, message: str) -> NoReturn:
    from shiftaudit.render.common import visible

    with suppress(OSError):
        print(visible(message), file=sys.stderr)
    raise SystemExit(code)
