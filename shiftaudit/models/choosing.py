"""Which columns are features, and why the others are not."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from shiftaudit.models.unsuited import reason_against
from shiftaudit.options.modelling import FeatureOptions
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing
from shiftaudit.tables.patterns import expand_columns
from shiftaudit.tables.source import Source
from shiftaudit.tables.table import Table

LABEL = "the label"


@dataclass(frozen=True, slots=True)
class Chosen:
    names: tuple[str, ...]
    #: Why each column that the user did not rule out is no feature.
    left_out: dict[str, str]

    @property
    def notes(self) -> list[str]:
        by_reason = defaultdict(list)
        for column, reason in self.left_out.items():
            if reason != LABEL:
                by_reason[reason].append(column)
        parts = [f"{listing(columns)} ({reason})" for reason, columns in by_reason.items()]
        return [f"Not used as features: {'; '.join(parts)}."] if parts else []


def candidate_columns(source: Source, options: FeatureOptions) -> list[str]:
    """The columns to read for `choose_features`: --features or all, less --exclude."""
    named = (
        expand_columns(source, options.features, "--features") if options.features else source.names
    )
    excluded = set(expand_columns(source, options.exclude, "--exclude"))
    return [column for column in named if column not in excluded]


def choose_features(
    source: Source,
    table: Table,
    options: FeatureOptions,
    roles: Mapping[str, str],
    needed: Sequence[str] | None = None,
    keep: Collection[str] = (),
    *,
    required: bool = True,
) -> Chosen:
    """The features of `table`.

    `roles` says what other columns are for, as in `{"y": LABEL, "w": "the weight"}`.
    `needed` are the columns that a fitted model asks for by name.
    Those to `keep` are features even if they look like times or IDs.
    """
    candidates = candidate_columns(source, options)
    left_out: dict[str, str] = {}
    if needed is not None:
        candidates = _as_the_model_needs(source, options, candidates, needed)
    elif not options.features:
        judged = [name for name in candidates if name in roles or name not in keep]
        reasons = {name: roles.get(name) or reason_against(table, name) for name in judged}
        left_out = {name: reason for name, reason in reasons.items() if reason}
    else:
        # A pattern such as '*' must not sweep in what the default would never take.
        exact = expand_columns(source, options.features, "--features", patterns=False)
        left_out = {name: roles[name] for name in candidates if name in roles and name not in exact}
    names = tuple(name for name in candidates if name not in left_out)
    for name in names:
        if roles.get(name) == LABEL:
            raise InputError(
                f"{name!r} is the label, so it cannot be a feature too. "
                "Take it out of the features, or name another column with --label."
            )
    chosen = Chosen(names, left_out)
    if required and not names:
        raise InputError(
            " ".join([f"{table.name} has no column left to use as a feature.", *chosen.notes])
            + " Name the features with --features."
        )
    return chosen


def _as_the_model_needs(
    source: Source, options: FeatureOptions, candidates: Sequence[str], needed: Sequence[str]
) -> list[str]:
    absent = [name for name in needed if name not in source.names]
    if absent:
        raise InputError(f"The model needs {listing(absent)}, which {source.name} does not have.")
    if set(needed) - set(candidates) or (options.features and set(candidates) - set(needed)):
        raise InputError(
            f"The model was fitted on {listing(needed)}, and takes exactly those. "
            "Leave out --features and --exclude."
        )
    return list(needed)
