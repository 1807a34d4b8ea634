"""`--scheduler` on a real Dask cluster of this machine's own."""

import os
import signal
import socket
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

import shiftaudit
from shiftaudit.tables.readers import parquet

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.xdist_group("cluster")


@pytest.fixture(scope="module")
def scheduler():
    with distributed.LocalCluster(
        host="127.0.0.1", processes=True, dashboard_address=None, n_workers=2, threads_per_worker=1
    ) as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def parts(sample_data, monkeypatch):
    monkeypatch.setattr(parquet, "PART_ROWS", 500)
    table = pd.read_parquet(sample_data / "preds.parquet")
    Path("parts").mkdir()
    for start in range(0, len(table), 500):
        table[start : start + 500].to_parquet(f"parts/part-{start:04}.parquet")
    return "parts"


def test_groups_tallies_parquet_parts_on_the_cluster(scheduler, parts):
    audit = partial(shiftaudit.groups, parts, by=["device", "temperature"], cluster="cell_id")
    with (
        distributed.Client(scheduler, set_as_default=False) as client,
        distributed.get_task_stream(client) as tasks,
    ):
        remote = audit(scheduler=scheduler)
    assert remote.to_dict() == audit().to_dict()
    assert len(tasks.data) > 4


@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("groups", {"by": "device"}),
        ("compare", {"pred": ["y_pred", "y_score"], "by": "device"}),
        ("logo", {"target": "temperature", "model": "linear"}),
        ("corrupt", {"model": "linear", "corruption": ["noise", "missing"]}),
        ("train", {"by": "y_true", "method": ["erm", "reweight"], "epochs": 2, "repeats": 1}),
    ],
)
def test_the_numbers_are_those_of_a_local_run_though_a_worker_is_killed(
    scheduler, parts, tmp_path, command, options
):
    killed = tmp_path / "killed"

    class Killer(distributed.WorkerPlugin):
        """Kills the first worker that starts on its second piece of the work."""

        started = 0

        def transition(self, key, start, finish, **_):
            self.started += finish == "executing" and "apply" in str(key)
            if self.started == 2:
                with suppress(FileExistsError):
                    killed.touch(exist_ok=False)
                    os.kill(os.getpid(), signal.SIGKILL)

    audit = partial(getattr(shiftaudit, command), parts, **options)
    with distributed.Client(scheduler, set_as_default=False) as client:
        client.register_plugin(Killer(), name="killer")
        remote = audit(scheduler=scheduler)
        # So that the next run meets no worker that is half started.
        client.wait_for_workers(2)
        client.unregister_worker_plugin("killer")
    assert killed.exists()
    assert remote.to_dict() == audit().to_dict()


def test_bad_input_met_on_a_worker_is_still_exit_2(scheduler, parts, cli):
    late = pd.read_parquet("parts/part-3500.parquet").assign(y_score=float("nan"))
    late.to_parquet("parts/part-3500.parquet")
    run = cli("groups", parts, "--by", "device", "--scheduler", scheduler)
    assert run.code == 2
    assert "part-3500.parquet, row 1" in run.err


def test_an_unreachable_scheduler_is_exit_2(cli, parts, monkeypatch):
    monkeypatch.setattr("shiftaudit.runtime.scheduler.CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        run = cli("groups", parts, "--by", "device", "--scheduler", address)
    assert run.code == 2
    assert f"No Dask scheduler answers at {address}" in run.err


def test_a_missing_extra_names_its_install_command(cli, parts, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    run = cli("groups", parts, "--by", "device", "--scheduler", "tcp://127.0.0.1:8786")
    assert run.code == 2
    assert "pip install 'shiftaudit[dask]'" in run.err
