"""The Typer application, built from the commands' declared options."""

import inspect
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from typing import Annotated, Any

import typer

from shiftaudit.api.calling import run_with_config
from shiftaudit.api.command import Command
from shiftaudit.api.registry import COMMANDS, load_command
from shiftaudit.cli.exits import exit_codes, writing_stdout
from shiftaudit.cli.parameters import given_options, parameters
from shiftaudit.cli.publish import publish
from shiftaudit.version import __version__


def build_app(arguments: Sequence[str] = ()) -> typer.Typer:
    """With only the command that `arguments` name, if they name one: start-up is quicker."""
    app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode="rich")
    app.callback(epilog="Start with: shiftaudit groups preds.csv --by device")(_root)
    for name in arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS:
        command = load_command(name)
        examples = "\n\n".join(["Examples:", *command.options.examples])
        app.command(name, help=inspect.getdoc(command.options), epilog=examples)(_runner(command))
    return app


def _show_version(asked: bool) -> None:
    if asked:
        with writing_stdout():
            print(f"shiftaudit {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    """Show where a model fails when its average looks fine.

    Exit codes: 0 done and every gate held, 1 a gate failed, 2 bad input, 3 a bug of ours.
    """


def _runner(command: Command[Any]) -> Callable[..., None]:
    def run(json: bool, **parsed: Any) -> None:
        # Inside Typer, which would turn an interrupt or a closed pipe into a gate's exit code.
        with exit_codes():
            with redirect_stdout(sys.stderr):
                report = run_with_config(command, given_options(command.options, parsed))
            publish(report, as_json=json)
        raise typer.Exit(report.exit_code)

    run.__signature__ = inspect.Signature(parameters(command.options))  # type: ignore[attr-defined]
    return run
