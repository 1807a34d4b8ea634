"""From what a user gave, in Python or on the command line, to a command's run."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, ParamSpec, Protocol, TypeVar

from shiftaudit.api.command import Audit, Command
from shiftaudit.api.config import Config
from shiftaudit.api.report import Report
from shiftaudit.options.base import Options

Keywords = ParamSpec("Keywords")
Own = TypeVar("Own", bound=Options)
Result = TypeVar("Result")


class AuditFunction(Protocol[Keywords, Result]):
    def __call__(
        self,
        data: object = None,
        current: object = None,
        /,
        *args: Keywords.args,
        **kwargs: Keywords.kwargs,
    ) -> Report[Result]: ...


def run_with_config(command: Command[Any], given: Mapping[str, Any]) -> Report[Any]:
    """What was given overrides the config."""
    defaults = Config.find(given.get("config")).settings(command.name)
    return command.run(command.options.layered(defaults, given))


def as_function(
    options: Callable[Keywords, Own], audit: Audit[Own, Result]
) -> AuditFunction[Keywords, Result]:
    """The public function of an audit. `options` is its class again, for type checkers."""
    declared = audit.options.declared()
    tables = audit.options.tables()

    def call(*positional: object, **keywords: object) -> Report[Result]:
        if len(positional) > len(tables):
            raise TypeError(f"{audit.name}() takes only tables by position; name the options.")
        keywords |= dict(zip(tables, positional, strict=False))
        given: dict[str, Any] = {
            name: value for name, value in keywords.items() if value is not None
        }
        # A call that names its own table does not depend on the folder that it runs in.
        if "config" in given or not given.keys() & set(tables):
            return run_with_config(audit, given)
        return audit.run(audit.options(**given))

    order = [*tables, *(name for name in declared if name not in tables)]
    kinds = {True: inspect.Parameter.POSITIONAL_OR_KEYWORD, False: inspect.Parameter.KEYWORD_ONLY}
    parameters = [
        inspect.Parameter(name, kinds[name in tables], default=declared[name].default)
        for name in order
    ]
    call.__name__ = call.__qualname__ = audit.name
    call.__module__ = "shiftaudit"
    call.__doc__ = "\n".join(
        [
            f"{inspect.getdoc(audit.options)}\n",
            *(f"{name}: {declared[name].help}" for name in order),
        ]
    )
    call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return call
