"""A Dask cluster as a backend of `run_batches`."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import suppress
from typing import TypeVar

from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError

R = TypeVar("R")

CLUSTER_TIMEOUT_S = 4.0
"""How long a scheduler may take to answer."""
NO_WORKERS_TIMEOUT_S = 15.0
"""How long a cluster may be without workers: long enough for a killed one to be restarted."""


def _within(timeout_s: float, work: Callable[[], R]) -> R:
    """Runs `work` with a timeout. Dask's own misses a server that accepts and then stays silent."""
    outcome: Future[R] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=attempt, daemon=True).start()
    return outcome.result(timeout_s)


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client, KilledWorker
            from distributed.comm import get_address_host_port
        except ImportError:
            message = _("Using a cluster needs Dask. Install it with: {command}")
            command = 'pip install "ascend-viewer[cluster]"'
            raise ProfileError(message.format(command=command)) from None
        try:
            get_address_host_port(address)  # a client given a malformed one is slow to close
            self._client = _within(
                CLUSTER_TIMEOUT_S,
                lambda: Client(address, timeout=CLUSTER_TIMEOUT_S, set_as_default=False),
            )
        except Exception as error:
            message = _(
                "No Dask scheduler answers at {address}. Check the address, such as "
                "tcp://HOST:8786, and that the scheduler is running."
            )
            raise ProfileError(message.format(address=address)) from error
        self._address = address
        self._staffed_at = time.monotonic()
        self.deaths: tuple[type[BaseException], ...] = (KilledWorker,)
        self.executor: Executor = self._client.get_executor(pure=False)
        self.slots = max(1, sum(self._client.nthreads().values()))

    def recover(self) -> None:
        pass  # the scheduler moves work to the workers that are left

    def check(self) -> None:
        threads = None
        with suppress(OSError):  # the client may not have noticed yet that the scheduler has gone
            if self._client.status == "running":
                threads = sum(self._client.nthreads().values())
        if threads is None:
            message = _("The connection to the Dask scheduler at {address} was lost.")
            raise ProfileError(message.format(address=self._address))
        if threads:
            self.slots, self._staffed_at = threads, time.monotonic()
        elif time.monotonic() - self._staffed_at > NO_WORKERS_TIMEOUT_S:
            message = _(
                "The Dask scheduler at {address} has no workers. Start some with: {command}"
            )
            command = f"dask worker {self._address}"
            raise ProfileError(message.format(address=self._address, command=command))

    def close(self) -> None:
        self._client.close()
