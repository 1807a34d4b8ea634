"""Several audits of one table under `check`, and saved reports as a page."""

import subprocess
import sys
from functools import partial

from benchmarks.cases.groups import binary, predictions
from benchmarks.harness import WORK, Case, Dataset

METRICS = ("accuracy", "recall", "fpr", "auc", "brier")


def five_audits():
    path = WORK / "five_audits.toml"
    path.write_text("".join(f'[[groups]]\nby = "group"\nmetric = "{name}"\n' for name in METRICS))
    return path


def saved_report(groups):
    path = WORK / f"report-{groups}.json"
    if not path.exists():
        table = Dataset(f"saved-{groups}.parquet", 50 * groups, partial(predictions, groups=groups))
        command = ["shiftaudit", "groups", table.path(1), "--by", "group", "-o", path]
        subprocess.run([sys.executable, "-m", *command], check=True, stdout=subprocess.DEVNULL)
    return path


FIVE_AUDITS = {"config": five_audits, "output": "check.html"}
PAGE = {"output": "page.html"}

CASES = [
    Case("10k rows, 5 audits", "check", [binary(10_000)], FIVE_AUDITS, size="small"),
    Case("1M rows, 5 audits", "check", [binary(1_000_000)], FIVE_AUDITS),
    Case("1M rows, 5 audits, CSV", "check", [binary(1_000_000, "csv")], FIVE_AUDITS),
    Case("10M rows, 5 audits", "check", [binary(10_000_000)], FIVE_AUDITS, size="large"),
    Case("20 groups", "report", [partial(saved_report, 20)], PAGE, size="small"),
    Case("1,000 groups", "report", [partial(saved_report, 1_000)], PAGE),
    Case("10,000 groups", "report", [partial(saved_report, 10_000)], PAGE, size="large"),
]
