"""Runs the commands and the Python that the README and the docs print.

Each page runs top to bottom in a folder of its own that holds the sample data. A command must exit
0 unless it ends in `# exits N`. A block whose first line is `# NAME.ext` is saved as that file. A
block after `<!-- not run -->` only has its options checked.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from shiftaudit.api.registry import COMMANDS, load_command
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"(<!-- not run -->\s*)?^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"# ([\w./-]+\.\w+)\n")
CALL = re.compile(r"(?:^|\| )shiftaudit (\S+)([^|#]*)")


def commands_in(block):
    """The lines that call shiftaudit, in a shell script or in a CI recipe."""
    lines = block.replace("\\\n", " ").splitlines()
    stripped = (
        re.sub(r"^\s*(- )?(run: )?(.*\.venv/bin/(?=shiftaudit ))?", "", line) for line in lines
    )
    return [line for line in stripped if CALL.search(line)]


def run_command(line, cli):
    expected = re.search(r"# exits (\d)", line)
    words = shlex.split(line, comments=True)
    if {"|", ">", "<", "&&"} & set(words) or re.search(r" [^'\" ]*[*$]", line):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        shell = ["bash", "-o", "pipefail", "-c", line]
        done = subprocess.run(shell, capture_output=True, env=os.environ | {"PATH": path})
        code, said = done.returncode, done.stderr
    else:
        done = cli(*words[1:])
        code, said = done.code, done.err or done.out
    assert code == (int(expected[1]) if expected else 0), f"{line}\n{said}"


def check_options(line):
    name, arguments = CALL.search(line).groups()
    if not name.startswith("-"):
        flags = {option.flag for option in load_command(name).options.declared().values()}
        assert set(re.findall(r" (--[\w-]+)", arguments)) <= {*flags, "--json", "--help"}, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_what_the_page_prints_runs(page, cli, sample_data, tmp_path, monkeypatch):
    shutil.copytree(sample_data, "sample_data")
    shutil.copy(ROOT / "pyproject.toml", ".")
    monkeypatch.syspath_prepend(tmp_path)
    namespace = {"__name__": "__main__"}
    for not_run, language, block in FENCE.findall(page.read_text(encoding="utf-8")):
        if language in ("sh", "yaml"):
            for line in commands_in(block):
                check_options(line) if not_run else run_command(line, cli)
        elif name := FILE_NAME.match(block):
            Path(name[1]).write_text(block, encoding="utf-8")
        elif language == "python":
            code = compile(block, page.name, "exec")
            if not not_run:
                exec(code, namespace)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_an_example_that_runs_and_a_help_whose_options_exist(command):
    text = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
    blocks = [block for not_run, kind, block in FENCE.findall(text) if kind == "sh" and not not_run]
    assert command in {CALL.search(line)[1] for block in blocks for line in commands_in(block)}
    for example in load_command(command).options.examples:
        check_options(example)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_files(page):
    prose = FENCE.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
