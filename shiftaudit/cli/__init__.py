"""The command line."""

import gc
import sys

from shiftaudit.cli.exits import exit_codes


def main() -> None:
    # A run builds many long-lived objects and little garbage, so collecting often is waste.
    gc.set_threshold(200_000)
    with exit_codes():
        from shiftaudit.cli.app import build_app

        try:
            build_app(sys.argv[1:])(prog_name="shiftaudit")
        finally:
            gc.freeze()
