"""A Dask client: on an existing scheduler, or on a local cluster that listens on loopback only."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version

import dask.config
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster

from crackcore.errors import CrackflowError

# Worker processes take seconds to start. Threads do not, and lose little over a few frames: the heavy libraries
# release the interpreter's lock.
THREADS_UP_TO_PX = 200_000_000
CONNECT_S, FIRST_WORKER_S = 10, 120
LOOPBACK = "127.0.0.1"
# The terminal sends it to every process. The client then stops its workers, without a traceback from each.
IGNORE_CTRL_C = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"
LOCAL_CONFIG = {
    # Dask's default hands freed memory back at once, and faulting it in again for every frame halves the speed.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": 512 << 20,
    "distributed.nanny.pre-spawn-environ.MALLOC_MMAP_MAX_": 0,
    "distributed.nanny.pre-spawn-environ.MALLOC_ARENA_MAX": 1,
    "distributed.worker.profile.enabled": False,  # it samples every thread a hundred times a second
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}


@contextmanager
def dask_client(workers: int | None, scheduler: str | None, pixels: int) -> Iterator[Client]:
    if scheduler:
        with connected(scheduler) as client:
            yield client
        return
    workers, processes = workers or CPU_COUNT, pixels > THREADS_UP_TO_PX
    with (
        dask.config.set(LOCAL_CONFIG),
        LocalCluster(
            n_workers=workers if processes else 1,
            threads_per_worker=1 if processes else workers,
            processes=processes,
            preload=[IGNORE_CTRL_C] if processes else [],
            memory_limit=0,
            host=LOOPBACK,  # without a host and a protocol, Dask probes a public address to learn its own
            protocol="tcp://",
            dashboard_address=f"{LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def connected(scheduler: str) -> Client:
    try:
        client = Client(scheduler, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CrackflowError(
            f"No Dask scheduler answers at {scheduler} ({error}). Start it, or leave out --scheduler to work locally."
        ) from error
    ours = version("crackflow")
    try:
        client.wait_for_workers(1, timeout=FIRST_WORKER_S)
        theirs = client.run(version, "crackflow", on_error="return")
    except TimeoutError as error:
        client.close()
        raise CrackflowError(f"The scheduler at {scheduler} has no workers. Start one with `dask worker`.") from error
    if unlike := [address for address, found in theirs.items() if found != ours]:
        client.close()
        raise CrackflowError(f"These Dask workers lack crackflow {ours}: {', '.join(unlike)}. Install it there.")
    return client
