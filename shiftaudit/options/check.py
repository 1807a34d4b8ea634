"""The options of `check`."""

from shiftaudit.options.base import Options
from shiftaudit.options.kinds import Flag, Texts, Things


class CheckOptions(Options):
    """Run all the audits in the config, and gate on them.

    Each command's table in shiftaudit.toml is an audit, with the command's options as its keys.
    """

    essentials = ("output", "update_baselines", "only", "config")
    examples = (
        "shiftaudit check -o audit.html -o audit.xml",
        "shiftaudit check --update-baselines",
    )

    data: Things = Things(
        "The table, in place of the `data` at the top of the config.",
        metavar="TABLE",
        positional=True,
        file="input",
    )
    update_baselines: Flag = Flag(
        "Accept the present scores as the new baselines, and show what changed."
    )
    only: Texts = Texts(
        "Run only the audit of this name, or those of this command; repeatable.", metavar="NAME"
    )
