"""Makes the synthetic sample tables: python sample_data/make.py

Battery cells are measured on five test devices at five temperatures, and a model says which
are worn. Device D's resistance meter reads high, so the model calls many sound cells worn.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

DEVICES = {"A": 0.28, "B": 0.26, "C": 0.22, "D": 0.10, "E": 0.14}
TEMPERATURES = [-10, 5, 20, 35, 50]
FEATURES = ["temperature", "resistance", "voltage", "charge_minutes", "cycles"]


def measure(rng: np.random.Generator, cells: int, meter_error: float) -> pd.DataFrame:
    """Each cell once at every temperature, with device D reading `meter_error` milliohms high."""

    def for_each_cell(values: np.ndarray) -> np.ndarray:
        return np.repeat(values, len(TEMPERATURES))

    rows = cells * len(TEMPERATURES)
    temperature = np.tile(TEMPERATURES, cells)
    device = for_each_cell(rng.choice(list(DEVICES), cells, p=list(DEVICES.values())))
    cycles = for_each_cell(rng.integers(50, 1200, cells))
    wear = 0.6 * (cycles - 625) / 330 + for_each_cell(rng.normal(0, 0.8, cells))
    # Resistance climbs steeply in the cold, which a straight line cannot follow.
    cold = 5 * np.exp(-(temperature + 10) / 14)
    resistance = 32 + 4 * wear + cold + meter_error * (device == "D") + rng.normal(0, 0.9, rows)
    voltage = 3.95 - 0.03 * wear + 0.0008 * temperature + rng.normal(0, 0.03, rows)
    return pd.DataFrame(
        {
            "cell_id": for_each_cell(np.char.mod("cell-%04d", np.arange(cells))),
            "device": device,
            "temperature": temperature,
            "resistance": resistance.round(2),
            "voltage": voltage.round(3),
            "charge_minutes": (95 - 5 * wear + rng.normal(0, 6, rows)).round(1),
            "cycles": cycles,
            "y_true": (wear > 0.25).astype(int),
        }
    )


def main(folder: Path) -> None:
    rng = np.random.default_rng(7)
    training = measure(rng, 400, meter_error=0)
    model = make_pipeline(StandardScaler(), LogisticRegression())
    model.fit(training[FEATURES], training["y_true"])

    def predicted(table: pd.DataFrame) -> pd.DataFrame:
        score = model.predict_proba(table[FEATURES])[:, 1].round(4)
        return table.assign(y_pred=(score >= 0.5).astype(int), y_score=score)

    # The same cells twice, so that the two tables differ only in the meter.
    before, after = (measure(np.random.default_rng(11), 800, error) for error in (0, 5))
    predicted(before).to_parquet(folder / "preds_before.parquet", index=False)
    predicted(after).to_parquet(folder / "preds.parquet", index=False)

    # Sixty days of testing, in which the meter starts to creep on day 35.
    days = [
        measure(rng, 40, meter_error=0.6 * max(0, day - 35))
        .drop(columns="cell_id")
        .assign(date=(pd.Timestamp("2026-03-01") + pd.Timedelta(days=day)).date())
        for day in range(60)
    ]
    predicted(pd.concat(days)).to_parquet(folder / "stream.parquet", index=False)


if __name__ == "__main__":
    main(Path(__file__).parent)
