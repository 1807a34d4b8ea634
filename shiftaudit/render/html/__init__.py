"""Pages as one offline HTML file, or as a fragment for a notebook."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from functools import cache
from hashlib import sha256
from importlib.resources import files
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from shiftaudit.render.common import VERDICTS, and_more, gate_count, shown_gates, visible
from shiftaudit.render.html.curves import figure
from shiftaudit.render.html.tables import sheet
from shiftaudit.version import __version__
from shiftaudit.views.blocks import Block, CurveChart, IntervalChart, Page, Table

_MOST_SMALL_CHARTS = 48


def document(pages: Sequence[Page]) -> str:
    # The page's policy lets this one script run, and nothing load.
    digest = b64encode(sha256(_asset("page.js").encode()).digest()).decode()
    return _environment().get_template("document.html").render(pages=pages, script_hash=digest)


def fragment(pages: Sequence[Page]) -> str:
    return _environment().get_template("fragment.html").render(pages=pages)


def _parts(blocks: Sequence[Block]) -> Iterator[tuple[str, object]]:
    """Each block as the name of its macro and what that macro draws."""
    for small, run in groupby(blocks, lambda b: isinstance(b, CurveChart) and not b.essential):
        if small:
            charts = [block for block in run if isinstance(block, CurveChart)]
            rest = and_more(max(0, len(charts) - _MOST_SMALL_CHARTS), "chart")
            yield "gallery", (map(figure, charts[:_MOST_SMALL_CHARTS]), rest)
            continue
        for block in run:
            match block:
                case Table():
                    yield "sheet", sheet(block)
                case IntervalChart():
                    yield "sheet", sheet(block.table, block)
                case CurveChart():
                    yield "figure", figure(block)
                case _:
                    yield type(block).__name__.lower(), block


def _asset(name: str) -> Markup:
    return Markup((files(__name__) / "templates" / name).read_text(encoding="utf-8"))


def _printable(value: object) -> object:
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
        finalize=_printable,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = lambda share: f"{round(share * 100, 1):g}%"
    environment.globals.update(
        asset=_asset,
        gate_count=gate_count,
        parts=_parts,
        shown_gates=shown_gates,
        verdicts=VERDICTS,
        version=__version__,
    )
    return environment
