"""Fixtures that every area's tests share."""

import json
from dataclasses import dataclass
from pathlib import Path

import pytest
from click.testing import CliRunner

from shiftaudit.cli.app import app

ROOT = Path(__file__).parent.parent


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def text(self):
        """Both streams, with the line wrapping undone."""
        return " ".join(f"{self.out} {self.err}".split())


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """Each test starts in an empty folder, out of reach of the project's config and of CI's."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)


@pytest.fixture
def cli():
    """Runs the command line in this process: `cli("groups", path, "--by", "device")`."""

    def run(*arguments, stdin=None):
        words = [str(argument) for argument in arguments]
        done = CliRunner().invoke(app, words, input=stdin, catch_exceptions=False)
        return Run(done.exit_code, done.stdout, done.stderr)

    return run


@pytest.fixture(scope="session")
def sample_data():
    return ROOT / "sample_data"


@pytest.fixture(scope="session")
def shared_data():
    """Public data sets with known answers. They are not ours to ship."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not beside this checkout")
    return folder
