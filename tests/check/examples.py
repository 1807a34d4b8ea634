"""One run of each command on the sample data. Run this module to store any report that is missing.

A stored report is never made again: it stands for the baselines that users keep.
"""

from pathlib import Path

STORED = Path(__file__).parent / "stored" / "schema-1"

_NOW, _BEFORE = "sample_data/preds.parquet", "sample_data/preds_before.parquet"
_STREAM = "sample_data/stream.parquet --time date"
_FEATURES = "--features resistance,voltage"
_ARGUMENTS = {
    "groups": f"{_NOW} --by device --fail-under 0.8",
    "compare": f"{_BEFORE} --with new={_NOW} --id cell_id,temperature --by device --max-drop 0.02",
    "slices": _NOW,
    "logo": f"{_NOW} --target device {_FEATURES} --metric accuracy",
    "corrupt": f"{_BEFORE} --model linear {_FEATURES} --corruption noise --metric accuracy",
    "shift": f"{_BEFORE} {_NOW} {_FEATURES}",
    "estimate": f"{_BEFORE} {_NOW} {_FEATURES}",
    "ood": f"{_BEFORE} {_NOW} {_FEATURES} --by device",
    "drift": f"{_STREAM} --every 3d --reference-batches 6 {_FEATURES} --metric accuracy",
    "backtest": f"{_STREAM} --every 1w --reference-batches 3 {_FEATURES} --metric accuracy",
    "train": f"{_NOW} --by device {_FEATURES} --method erm --method reweight --metric accuracy",
    "check": "--config tests/check/audits.toml",
    "report": "tests/check/stored/schema-1/groups.json tests/check/stored/schema-1/slices.json",
}
#: Command lines that run from the repository's root.
EXAMPLES = {command: [command, *words.split()] for command, words in _ARGUMENTS.items()}

if __name__ == "__main__":
    import subprocess
    import sys

    for command, words in EXAMPLES.items():
        if not (path := STORED / f"{command}.json").exists():
            subprocess.run([sys.executable, "-m", "shiftaudit", *words, "-o", path], check=False)
