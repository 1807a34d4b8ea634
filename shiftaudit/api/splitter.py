"""The folds of `logo`, for scikit-learn's `cv=`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from shiftaudit.options.logo import LogoOptions
from shiftaudit.runtime.errors import InputError

if TYPE_CHECKING:
    from shiftaudit.runtime.arrays import Ints


class LogoSplitter:
    """Holds out each value of `target` in turn: `cross_validate(model, X, y, cv=splitter)`.

    The arguments are those of `shiftaudit.logo`, and `X` has the rows of `data`, in order.
    `folds` gives each split's `key`, `tag` and `positions`.
    """

    def __init__(
        self,
        data: object,
        *,
        target: str,
        bins: str | Sequence[str] | Mapping[str, Any] | None = None,
        order: str | Sequence[str] | Mapping[str, Any] | None = None,
        unordered: bool = False,
        max_folds: int | None = None,
    ) -> None:
        from shiftaudit.audits.logo.folding import read_foldings, target_columns
        from shiftaudit.tables.source import open_source

        options = LogoOptions(
            data=data,
            target=target,
            bins=bins,
            order=order,
            unordered=unordered,
            max_folds=max_folds,
        )
        source = open_source(options)
        targets = target_columns(source, options)
        if len(targets) > 1:
            raise InputError("A splitter has one target. To cross columns, give target='a,b'.")
        [folding], _ = read_foldings(source, source.read(targets[0]), targets, options)
        self._codes = folding.grouping.codes
        self.folds = folding.placements()

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return len(self.folds)

    def split(
        self, X: Any = None, y: Any = None, groups: Any = None
    ) -> Iterator[tuple["Ints", "Ints"]]:
        """The positions of each fold's training rows and held-out rows."""
        rows = len(self._codes) if X is None else X.shape[0] if hasattr(X, "shape") else len(X)
        if rows != len(self._codes):
            raise InputError(
                f"The splitter was made for {len(self._codes):,} rows, and X has {rows:,}. "
                "Make it from the same rows as X."
            )
        for fold in range(len(self.folds)):
            held = self._codes == fold
            yield (~held).nonzero()[0], held.nonzero()[0]
