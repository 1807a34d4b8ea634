"""Picks a format by file extension, and loads only that one."""

from collections.abc import Sequence
from importlib import import_module

from shiftaudit.views.blocks import Page

_MODULES = {".html": "html", ".md": "markdown", ".xml": "junit", ".csv": "tidy"}
EXTENSIONS = tuple(_MODULES)


def render(pages: Sequence[Page], extension: str) -> bytes:
    text: str = import_module(f"shiftaudit.render.{_MODULES[extension]}").document(pages)
    return text.encode(errors="backslashreplace")


def notebook_html(pages: Sequence[Page]) -> str:
    from shiftaudit.render.html import fragment

    return fragment(pages)
