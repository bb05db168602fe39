"""Where a batch runs: this process, local processes or a Dask cluster, behind one interface."""

import os
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Protocol

from joblib.externals import loky
from threadpoolctl import threadpool_limits

from zeodiff.errors import InputError
from zeodiff.parallel.processes import end_with

ONE_THREAD = {
    f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON")
}
CONNECT_TIMEOUT_S = 15


class Workers(Protocol):
    window: int
    """How many tasks to keep in flight: enough to keep busy, few enough for flat memory."""
    crash: tuple[type[Exception], ...]
    """What a future raises when its worker died."""

    def submit(self, function: Callable[..., Any], *args: Any) -> Future: ...

    def close(self) -> None: ...


class ThisProcess:
    window = 1
    crash: tuple[type[Exception], ...] = ()

    def __init__(self) -> None:
        self._limits = threadpool_limits(1)

    def submit(self, function: Callable[..., Any], *args: Any) -> Future:
        future: Future = Future()
        future.set_result(function(*args))
        return future

    def close(self) -> None:
        self._limits.restore_original_limits()


class LocalProcesses:
    crash: tuple[type[Exception], ...] = (loky.BrokenProcessPool,)

    def __init__(self, count: int) -> None:
        self.window = 4 * count
        self._count = count
        self._pool = self._start()

    def _start(self) -> loky.ProcessPoolExecutor:
        return loky.ProcessPoolExecutor(
            self._count, initializer=end_with, initargs=(os.getpid(),), env=ONE_THREAD
        )

    def submit(self, function: Callable[..., Any], *args: Any) -> Future:
        try:
            return self._pool.submit(function, *args)
        except loky.BrokenProcessPool:
            self._pool = self._start()
            return self._pool.submit(function, *args)

    def close(self) -> None:
        self._pool.shutdown(kill_workers=True)


class DaskCluster:
    def __init__(self, address: str) -> None:
        from distributed import Client, KilledWorker  # slow to import

        try:
            self._client = Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
        self._executor = self._client.get_executor(pure=False)
        self.crash: tuple[type[Exception], ...] = (KilledWorker,)
        # The floor leaves work for workers that join later, as they do from a batch queue.
        self.window = max(512, 4 * sum(self._client.nthreads().values()))

    def submit(self, function: Callable[..., Any], *args: Any) -> Future:
        return self._executor.submit(function, *args)

    def close(self) -> None:
        self._client.close()


def start_workers(count: int, scheduler: str | None) -> Workers:
    if scheduler is not None:
        return DaskCluster(scheduler)
    return LocalProcesses(count) if count > 1 else ThisProcess()
