"""The Click application, built from the commands' declared options."""

import inspect
import sys
from contextlib import redirect_stdout

import click

from shiftaudit.api.calling import run_with_config
from shiftaudit.api.registry import COMMANDS, load_command
from shiftaudit.cli.exits import exit_codes, writing_stdout
from shiftaudit.cli.parameters import PanelOption, given_options, parameters
from shiftaudit.cli.publish import publish
from shiftaudit.cli.startup import defer_unused_numpy_modules
from shiftaudit.options.guesses import instead_of
from shiftaudit.version import __version__


class _Subcommand(click.Command):
    def __init__(self, name: str) -> None:
        self._command = load_command(name)
        options = self._command.options
        super().__init__(name, params=parameters(options), help=inspect.getdoc(options))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            if hint := instead_of(error.option_name, self._command.options.declared()):
                raise click.UsageError(f"There is no {error.option_name}.{hint}", ctx) from None
            raise

    def invoke(self, ctx: click.Context) -> None:
        # Inside Click, which would turn an interrupt or a closed pipe into a gate's exit code.
        with exit_codes():
            defer_unused_numpy_modules()
            given = given_options(self._command.options, ctx.params)
            with redirect_stdout(sys.stderr):
                report = run_with_config(self._command, given)
            publish(report, given.get("output", ()), as_json=ctx.params["json"])
        ctx.exit(report.exit_code)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """The examples and the few options that most runs need come first, then the panels."""
        with formatter.section("Examples"):
            for example in self._command.options.examples:
                formatter.write(f"  {example}\n")
        tables = self._command.options.tables().values()
        panels = {"Tables": [(str(table.metavar), table.help) for table in tables]}
        for parameter in self.params:
            if isinstance(parameter, PanelOption) and (row := parameter.get_help_record(ctx)):
                panels.setdefault(parameter.panel, []).append(row)
        for title, rows in panels.items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows, col_max=24)


class _Subcommands(click.Group):
    """Loads only the command that is used, since start-up is most of a small run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if ctx.resilient_parsing and cmd_name not in COMMANDS:
            return None
        with exit_codes():
            return _Subcommand(cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        summaries = [(name, _Subcommand(name).get_short_help_str(200)) for name in COMMANDS]
        with formatter.section("Commands"):
            formatter.write_dl(summaries)


def _show_completion(ctx: click.Context, _: click.Parameter, shell: str | None) -> None:
    if shell and not ctx.resilient_parsing:
        from click.shell_completion import shell_complete

        with writing_stdout():
            shell_complete(app, {}, "shiftaudit", "_SHIFTAUDIT_COMPLETE", f"{shell}_source")
        ctx.exit()


@click.group(
    "shiftaudit",
    cls=_Subcommands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Start with: shiftaudit groups preds.csv --by device",
)
@click.version_option(__version__, message="shiftaudit %(version)s")
@click.option(
    "--show-completion",
    type=click.Choice(["bash", "zsh", "fish"]),
    callback=_show_completion,
    expose_value=False,
    is_eager=True,
    help="Print the script that sets up completion in this shell.",
)
def app() -> None:
    """Show where a model fails when its average looks fine.

    Exit codes: 0 done and every gate held, 1 a gate failed, 2 bad input, 3 a bug of ours.
    """
