"""What a benchmark case is, and how a process is timed."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

HERE = Path(__file__).parent
WORK = HERE / ".work"
NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "EVIDENTLY_DISABLE_TELEMETRY": "1",
    "NML_DISABLE_USAGE_LOGGING": "1",
}


@dataclass(frozen=True)
class Environment:
    """A peer's own virtual environment, made on first use."""

    name: str
    requirements: tuple[str, ...]

    def python(self) -> Path:
        folder = WORK / "environments" / self.name
        python, ready = folder / "bin" / "python", folder / "installed.txt"
        if not ready.exists():
            subprocess.run([sys.executable, "-m", "venv", folder], check=True)
            subprocess.run([python, "-m", "pip", "install", "-q", *self.requirements], check=True)
            ready.write_bytes(subprocess.check_output([python, "-m", "pip", "freeze"]))
        return python

    def versions(self) -> list[str]:
        installed = (self.python().parent.parent / "installed.txt").read_text().split()
        names = tuple(f"{name.split('<')[0].split('[')[0]}==".lower() for name in self.requirements)
        return [line for line in installed if line.lower().startswith(names)]


USUAL_TOOLS = Environment(
    "usual", ("pandas", "pyarrow", "scikit-learn", "scipy", "duckdb", "fairlearn")
)


@dataclass(frozen=True)
class Dataset:
    """A seeded table, made once. The name's extension picks CSV or Parquet."""

    name: str
    rows: int
    #: From a number of rows to a DataFrame.
    make: Callable[[int], Any]
    #: A table too large to make at once is this many copies of a smaller one.
    copies: int = 1

    def path(self, scale: float) -> Path:
        rows = max(min(self.rows, 2000), round(self.rows * scale))
        path = WORK / "tables" / f"{rows}-{self.name}"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_suffix(".part")
            self._write(self.make(rows // self.copies), draft)
            draft.replace(path)
        return path

    def _write(self, frame: Any, path: Path) -> None:
        if self.name.endswith(".csv"):
            header, _, body = frame.to_csv(index=False).partition("\n")
            with path.open("w") as file:
                file.writelines([header, "\n", *[body] * self.copies])
            return
        import pyarrow as pa
        from pyarrow import parquet

        table = pa.Table.from_pandas(frame, preserve_index=False)
        with parquet.ParquetWriter(path, table.schema) as writer:
            for _ in range(self.copies):
                writer.write_table(table)


@dataclass(frozen=True)
class Peer:
    """A script in peers/, run with the case's tables and then `arguments`."""

    name: str
    script: str
    #: How many times faster than it we mean to be.
    target: float
    arguments: Sequence[str] = ()
    environment: Environment = USUAL_TOOLS


@dataclass(frozen=True)
class Case:
    name: str
    command: str
    tables: Sequence[Dataset]
    #: As keyword arguments. A value may be a Dataset, or a function that returns a path.
    options: Mapping[str, Any] = field(default_factory=dict)
    peers: Sequence[Peer] = ()
    size: Literal["small", "usual", "large"] = "usual"


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    output: str


def run_once(command: Sequence[object]) -> Timing:
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            [str(word) for word in command],
            stdout=output,
            stderr=subprocess.STDOUT,
            cwd=WORK,
            env=os.environ | NO_TELEMETRY | {"PYTHONPATH": str(HERE.parent)},
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        text = output.read()
    if status:
        raise RuntimeError(f"{command} failed:\n{text[-2000:]}")
    return Timing(seconds, usage.ru_maxrss / 1024, text)


def side_by_side(commands: Sequence[Sequence[object]], budget: float) -> list[Timing]:
    """Medians of up to 7 turns each. A command stops once it has used `budget` seconds."""
    timings: list[list[Timing]] = [[] for _ in commands]
    for _ in range(7):
        for command, own in zip(commands, timings, strict=True):
            if sum(timing.seconds for timing in own) < budget:
                own.append(run_once(command))
    return [
        Timing(
            statistics.median(timing.seconds for timing in own),
            max(timing.megabytes for timing in own),
            own[-1].output,
        )
        for own in timings
    ]
