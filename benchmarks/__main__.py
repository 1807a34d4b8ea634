"""Times each case as a whole process, in Python, and beside its peers; prints a Markdown table."""

import argparse
import compileall
import json
import multiprocessing
import pkgutil
import re
import sys
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from benchmarks import cases
from benchmarks.harness import WORK, Case, Dataset, run_once, side_by_side

# A first call pays for the imports, which the whole-process figure already shows.
IN_PYTHON = """
import json, sys, time, shiftaudit
command, tables, options = json.loads(sys.argv[1])
for _ in range(int(sys.argv[2])):
    start = time.perf_counter()
    getattr(shiftaudit, command)(*tables, **options)
print(time.perf_counter() - start)
"""


def all_cases() -> Iterator[Case]:
    for module in pkgutil.iter_modules(cases.__path__):
        yield from getattr(import_module(f"{cases.__name__}.{module.name}"), "CASES", ())


def resolved(value: Any, scale: float) -> Any:
    if isinstance(value, Dataset):
        return str(value.path(scale))
    if isinstance(value, list | tuple):
        return [resolved(item, scale) for item in value]
    return str(value()) if callable(value) else value


def as_flags(options: dict[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        flag = "--" + name.rstrip("_").replace("_", "-")
        for item in value if isinstance(value, list) else [value]:
            yield from [flag] if item is True else [flag, str(item)]


def inputs(case: Case, scale: float) -> tuple[list[str], dict[str, Any]]:
    options = {name: resolved(value, scale) for name, value in case.options.items()}
    return resolved(case.tables, scale), options


def measure(case: Case, settings: argparse.Namespace) -> str:
    # A child's peak memory starts from its parent's, so tables are made in another process.
    maker = multiprocessing.get_context("fork").Process(target=inputs, args=(case, settings.scale))
    maker.start()
    maker.join()
    tables, options = inputs(case, settings.scale)
    peers = [] if settings.no_peers else case.peers
    ours, *theirs = side_by_side(
        [
            [sys.executable, "-m", "shiftaudit", case.command, *tables, *as_flags(options)],
            *(
                [
                    peer.environment.python(),
                    WORK.parent / "peers" / peer.script,
                    *tables,
                    *resolved(peer.arguments, settings.scale),
                ]
                for peer in peers
            ),
        ],
        settings.budget,
    )
    in_python = ""
    if not settings.no_python:
        call = json.dumps([case.command, tables, options])
        calls = 2 if ours.seconds < settings.budget else 1
        seconds = run_once([sys.executable, "-c", IN_PYTHON, call, calls]).output.split()[-1]
        in_python = f"{float(seconds):.2f}"
    compared = "; ".join(
        f"{peer.name} {timing.seconds:.2f} s, {timing.megabytes:,.0f} MB: "
        f"**{(speedup := timing.seconds / ours.seconds):.2f}x** "
        f"(goal {peer.target:g}x{'' if speedup >= peer.target else ', missed'})"
        for peer, timing in zip(peers, theirs, strict=True)
    )
    cells = [case.name, f"{ours.seconds:.2f}", f"{ours.megabytes:,.0f}", in_python, compared]
    return f"| `{case.command}` {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", nargs="*", help="run only these commands' cases")
    parser.add_argument("--name", default="", help="run only the cases whose name matches")
    parser.add_argument("--size", action="append", choices=["small", "usual", "large"])
    parser.add_argument("--scale", type=float, default=1, help="shrink the tables, to try a case")
    parser.add_argument("--budget", type=float, default=4, help="seconds of repeats per command")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--no-python", action="store_true")
    parser.add_argument("--only-peers", action="store_true", help="skip the cases that have none")
    settings = parser.parse_args()
    chosen = [
        case
        for case in all_cases()
        if case.command in (settings.commands or [case.command])
        and re.search(settings.name, case.name)
        and case.size in (settings.size or [case.size])
        and (case.peers or not settings.only_peers)
    ]
    WORK.mkdir(exist_ok=True)
    # As pip has done for the peers, and does for an installed copy.
    compileall.compile_dir(WORK.parents[1] / "shiftaudit", quiet=1)
    print("| Case | Command (s) | Peak MB | In Python (s) | Peers |\n|---|--:|--:|--:|---|")
    for case in chosen:
        print(measure(case, settings), flush=True)
    if not settings.no_peers:
        for environment in dict.fromkeys(peer.environment for c in chosen for peer in c.peers):
            print(f"\n{environment.name}: {', '.join(environment.versions())}")


if __name__ == "__main__":
    main()
