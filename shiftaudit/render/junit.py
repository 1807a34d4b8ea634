"""JUnit XML: a suite for each audit and a case for each gate."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from shiftaudit.render.common import visible
from shiftaudit.render.terminal import as_text
from shiftaudit.views.blocks import Page


def document(pages: Sequence[Page]) -> str:
    root = Element("testsuites", name="shiftaudit")
    root.extend([_suite(page) for page in pages if not page.overview])
    _count(root)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _suite(page: Page) -> Element:
    title, evidence = visible(page.title), as_text([page])
    suite = Element("testsuite", name=title)

    def case(name: str, outcome: str | None, message: str) -> None:
        element = SubElement(suite, "testcase", classname=title, name=visible(name))
        if outcome is None:
            SubElement(element, "system-out").text = visible(message)
        else:
            SubElement(element, outcome, message=visible(message)).text = evidence

    for gate in page.gates:
        case(gate.name, None if gate.passed else "failure", gate.reason)
    if page.verdict == "error":
        case("run", "error", page.headline)
    elif not page.gates:
        case("no gate", "skipped", f"No gate was set. {page.headline}")
    _count(suite)
    return suite


def _count(element: Element) -> None:
    tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for attribute, tag in tags.items():
        element.set(attribute, str(len(element.findall(f".//{tag}"))))
