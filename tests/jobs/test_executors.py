import ctypes
import multiprocessing
import socket
import sys

import pytest

from ascend_viewer.jobs.executors import run_batches
from ascend_viewer.model.errors import Cancelled, ProfileError
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.tables.definitions.ranks.breakdown import ranks_table
from tests.support.ranks import square_or_die, write_job


def dask_distributed():
    if sys.platform == "win32" and hasattr(ctypes.windll.ntdll, "wine_get_version"):
        pytest.skip("under Wine, Dask hangs while it calibrates its clock")
    return pytest.importorskip("distributed")


def results(items, cluster=None, heartbeat=lambda: None):
    found = dict(run_batches(square_or_die, items, cluster, heartbeat))
    return [found[place] for place in range(len(items))]


def local_cluster(workers):
    return dask_distributed().LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        silence_logs=50,
    )


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(2) as running:
        yield running.scheduler_address


def test_the_pool_survives_a_death_and_singles_out_a_deadly_item(tmp_path):
    items = [*range(20), tmp_path / "once", None, 7]
    assert results(items) == [*(n * n for n in range(20)), "survived", None, 49]


def test_raising_from_the_heartbeat_stops_the_workers():
    before = {*multiprocessing.active_children()}

    def cancel():
        raise Cancelled

    with pytest.raises(Cancelled):
        results(range(50), heartbeat=cancel)
    assert {*multiprocessing.active_children()} <= before


def test_a_job_that_raises_is_one_message(cluster):
    with pytest.raises(ProfileError, match="A worker failed: TypeError"):
        results(["text"], cluster)


def test_the_cluster_gives_the_ranks_table(cluster, tmp_path):
    write_job(tmp_path, ranks=3, late=1)
    (profile,) = open_profiles([tmp_path])
    data = ranks_table(Scope(profile, profile.ranks[0], cluster=cluster)).data
    assert data["delayCaused"].tolist() == [0, 80_000, 0]


def test_the_cluster_survives_a_worker_killed_mid_run(cluster, tmp_path):
    items = [*range(10), tmp_path / "once", *range(10)]
    squares = [n * n for n in range(10)]
    assert results(items, cluster) == [*squares, "survived", *squares]
    assert (tmp_path / "once").exists()


@pytest.mark.parametrize("accepts", [False, True])
def test_an_address_where_nothing_answers(accepts, monkeypatch):
    dask_distributed()
    monkeypatch.setattr("ascend_viewer.jobs.cluster.CLUSTER_TIMEOUT_S", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if accepts:
            silent.listen()
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(ProfileError, match=f"No Dask scheduler answers at {address}"):
            results([1], address)


def test_a_malformed_address():
    dask_distributed()
    with pytest.raises(ProfileError, match="Check the address"):
        results([1], "unknown-scheme://127.0.0.1:0")


def test_a_scheduler_without_workers_is_not_waited_for(monkeypatch):
    monkeypatch.setattr("ascend_viewer.jobs.cluster.NO_WORKERS_TIMEOUT_S", 0.1)
    with local_cluster(0) as empty, pytest.raises(ProfileError, match="has no workers"):
        results([1], empty.scheduler_address)


def test_a_scheduler_that_stops_mid_run_is_one_message():
    with local_cluster(0) as empty, pytest.raises(ProfileError, match="was lost"):
        results([1], empty.scheduler_address, heartbeat=empty.close)


def test_a_scheduler_that_is_lost_before_the_client_knows_is_the_same_message(monkeypatch):
    def refuse(_client):
        raise OSError("Timed out trying to connect")

    def lose():
        monkeypatch.setattr(dask_distributed().Client, "nthreads", refuse)

    with local_cluster(0) as empty, pytest.raises(ProfileError, match="was lost"):
        results([1], empty.scheduler_address, heartbeat=lose)


def test_without_dask_the_message_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ProfileError, match=r"ascend-viewer\[cluster\]"):
        results([1], "unused")
