from pathlib import Path

import pytest


@pytest.fixture
def write_predictions():
    """Writes 200 rows for each device, right as often as its keyword says: `A=0.9`."""

    def write(path="preds.csv", **accuracies):
        lines = ["device,site,y_true,y_pred"]
        for device, accuracy in accuracies.items():
            for row in range(200):
                truth, is_right = row % 2, row < round(200 * accuracy)
                site = "north" if row % 4 < 2 else "south"
                lines.append(f"{device},{site},{truth},{truth if is_right else 1 - truth}")
        Path(path).write_text("\n".join(lines), encoding="utf-8")

    return write


@pytest.fixture
def write_config():
    def write(text, path="shiftaudit.toml"):
        Path(path).write_text(text, encoding="utf-8")

    return write
