"""The options of `drift`."""

from shiftaudit.options.gating import GATES
from shiftaudit.options.kinds import Choice, Flag, OptionalCount, Text, Texts, Thing
from shiftaudit.options.streams import BATCHES, MONITOR, Duration, StreamOptions

MONITORS = ("cusum", "per-batch", "bonferroni", "in-a-row")
DEFAULT_IN_A_ROW = 3
DEFAULT_LABEL_DELAY = 3


class DriftOptions(StreamOptions):
    """Watch a stream of batches, and say when its inputs or the model's performance moved."""

    essentials = (
        "time",
        "every",
        "batch",
        "batch_size",
        "reference",
        "reference_batches",
        "model",
        "fail_on",
        "state",
        "output",
    )
    examples = (
        "shiftaudit drift log.parquet --time timestamp --every 1d --reference-batches 14",
        "shiftaudit drift today.csv --batch day --reference train.csv --state drift.state "
        "--fail-on inputs",
    )

    reference: Thing = Thing(
        "A table of normal data to watch against, in place of the first batches.",
        metavar="TABLE",
        panel=BATCHES,
        file="input",
    )
    monitor: Choice = Choice(
        "cusum adds up evidence over batches. The others test each batch alone: at --alpha, "
        "at --alpha over the horizon, or at --alpha several times running.",
        default="cusum",
        choices=MONITORS,
        panel=MONITOR,
    )
    in_a_row: OptionalCount = OptionalCount(
        f"How many batches running the in-a-row monitor needs. Default {DEFAULT_IN_A_ROW}.",
        minimum=1,
        metavar="K",
        panel=MONITOR,
    )
    all_monitors: Flag = Flag("Also show what each other monitor would have done.", panel=MONITOR)
    state: Text = Text(
        "Carry the monitor between runs in this file, so that each run needs only the new rows.",
        metavar="FILE",
        panel=MONITOR,
        file="output",
    )
    fail_on: Texts = Texts(
        "Fail on an alarm of this kind; repeatable.", choices=("inputs", "performance"), panel=GATES
    )
    label_delay: Duration = Duration(
        "How long a label takes to arrive: a number of batches, or a time such as 14d. "
        f"--fail-on performance fails once labels are later. Default {DEFAULT_LABEL_DELAY}.",
        metavar="SPAN",
        panel=GATES,
    )
