"""Retraining policies as users write them: when to refit, and on what."""

import math
import re
from dataclasses import dataclass
from itertools import product

from shiftaudit.audits.streams.spans import Span
from shiftaudit.options.backtest import BacktestOptions
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import suggestion
from shiftaudit.tables.classes import as_number

#: The default schedule refits about this many times, however long the history.
_DEFAULT_REFITS = 12


@dataclass(frozen=True, slots=True)
class Rule:
    text: str
    kind: str
    span: Span | None = None
    #: Of a drop: in the metric's units, or as a share of the expected error.
    amount: float | None = None
    relative: bool = False


ALL = Rule("all", "all")


@dataclass(frozen=True, slots=True)
class PolicyRules:
    when: Rule
    rows: Rule

    @property
    def name(self) -> str:
        return "never" if self.when.kind == "never" else f"{self.when.text}, {self.rows.text}"


def choose_rules(
    options: BacktestOptions, *, reference: int, replayed: int, has_dates: bool
) -> tuple[list[Rule], list[Rule]]:
    """The rules for when and on what. Never refitting is always one: it is the yardstick."""
    every = math.ceil(replayed / _DEFAULT_REFITS)
    whens = _listed(options.retrain) or [f"every={every}", "drift", "drop", "drop=25%"]
    half_life = math.ceil(reference / 2)
    rows = _listed(options.train_on) or ["all", f"window={reference}", f"decay={half_life}"]
    if options.train_on and set(whens) == {"never"}:
        raise InputError("--train-on says what to refit on, and --retrain never does not refit.")
    return (
        list(dict.fromkeys(_when(text, has_dates) for text in ("never", *whens))),
        list(dict.fromkeys(_rows(text, has_dates) for text in rows)),
    )


def _listed(given: tuple[str, ...]) -> list[str]:
    return [rule for text in given for rule in text.split(",")]


def policies_of(whens: list[Rule], rows: list[Rule]) -> list[PolicyRules]:
    never, *others = whens
    return [PolicyRules(never, ALL), *(PolicyRules(*pair) for pair in product(others, rows))]


def _when(text: str, has_dates: bool) -> Rule:
    kind, value = _split(text)
    if kind in ("never", "drift", "drop") and value is None:
        return Rule(kind, kind)
    if value is None and re.fullmatch(r"\d.*|[a-z]+ly", kind):
        return Rule(kind, "every", span=_lasting(kind, "--retrain", has_dates))
    if kind == "every" and value:
        return Rule(f"{kind}={value}", kind, span=_lasting(value, "--retrain every=", has_dates))
    amount = as_number((value or "").removesuffix("%"))
    if kind == "drop" and amount is not None and amount >= 0:
        relative = text.endswith("%")
        return Rule(
            f"{kind}={value}", kind, amount=amount / (100 if relative else 1), relative=relative
        )
    hint = suggestion(text, ("never", "every=4", "drift", "drop"))
    raise InputError(
        f"--retrain takes never, every=SPAN, drift, drop or drop=AMOUNT, not {text!r}.{hint}"
    )


def _rows(text: str, has_dates: bool) -> Rule:
    kind, value = _split(text)
    if kind == "all" and value is None:
        return ALL
    if kind in ("window", "decay") and value:
        return Rule(f"{kind}={value}", kind, span=_lasting(value, f"--train-on {kind}=", has_dates))
    hint = suggestion(text, ("all", "window=6", "decay=3"))
    raise InputError(f"--train-on takes all, window=SPAN or decay=SPAN, not {text!r}.{hint}")


def _split(text: str) -> tuple[str, str | None]:
    kind, equals, value = text.lower().partition("=")
    return kind.strip(), value.strip() if equals else None


def _lasting(text: str, flag: str, has_dates: bool) -> Span:
    span = history_span(text, flag, has_dates)
    if not span.count:
        raise InputError(f"{flag} must be longer than 0.")
    return span


def history_span(text: str, flag: str, has_dates: bool) -> Span:
    """A time, or a whole number of batches."""
    span = Span.parse(text, flag)
    if span.unit and not has_dates:
        raise InputError(
            f"{flag} takes a number of batches here, not {text!r}. "
            "A time needs dates in --time or --batch."
        )
    if span.count % 1:
        raise InputError(f"{flag} takes a whole number of batches, not {text!r}.")
    return span
