import os
from contextlib import closing

import pytest

from ascend_viewer.jobs.workers import WorkerDied, Workers
from ascend_viewer.model.errors import Cancelled, ProfileError
from tests.support import jobs


@pytest.fixture
def heard():
    return []


@pytest.fixture
def workers(heard):
    def listen(_number, _label, share):
        heard.append(share)
        if share == 0.25:
            running.cancel()

    running = Workers(listen)
    yield running
    running.close()


def test_a_job_runs_elsewhere_and_reports_progress(workers, heard):
    assert workers("job", jobs.process_id) != os.getpid()
    assert heard == [0, 0.5, None]
    with pytest.raises(ProfileError, match="not a profile"):
        workers("job", jobs.refuse)


@pytest.mark.parametrize(("job", "error"), [(jobs.never_end, Cancelled), (jobs.die, WorkerDied)])
def test_work_goes_on_after_a_cancel_or_a_crash(workers, job, error):
    with pytest.raises(error):
        workers("job", job)
    assert workers("job", jobs.process_id) > 0


def test_a_process_that_was_slow_to_start_is_kept_for_the_next_job(tmp_path, monkeypatch):
    (tmp_path / "slow_import.py").write_text("import time; time.sleep(1.5)")
    monkeypatch.syspath_prepend(tmp_path)
    with closing(Workers(lambda *_: None, preload=["slow_import"])) as workers:
        assert workers("job", jobs.process_id) == workers("job", jobs.process_id)
