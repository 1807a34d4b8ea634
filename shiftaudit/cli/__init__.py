"""The command line."""

import gc

from shiftaudit.cli.exits import exit_codes, writing_stdout
from shiftaudit.cli.startup import prepare_process


def main() -> None:
    with exit_codes(), writing_stdout():
        prepare_process()
        from shiftaudit.cli.app import app

        try:
            app(prog_name="shiftaudit")
        finally:
            # Spares a last collection of everything on the way out.
            gc.freeze()
