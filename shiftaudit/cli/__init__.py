"""The command line."""

import gc
import os
import sys

from shiftaudit.cli.exits import exit_codes


def main() -> None:
    # A run builds many long-lived objects and little garbage, so collecting often is waste.
    gc.set_threshold(200_000)
    with exit_codes():
        _reserve_stdout()
        from shiftaudit.cli.app import build_app

        try:
            build_app(sys.argv[1:])(prog_name="shiftaudit")
        finally:
            gc.freeze()


def _reserve_stdout() -> None:
    """Whatever a user's model prints, from C or from a worker, must not land in the report."""
    own = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    sys.stdout = os.fdopen(own, "w", encoding=sys.stdout.encoding, errors=sys.stdout.errors)
