"""Runs the tiles of a build on Dask, which schedules them and repeats those of a lost worker."""

import contextlib
import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ..errors import InputError, LandwrightError
from ..graph.tile_jobs import Tile, TileJob, TileRunner
from ..numerics.parallel import POOL_THREAD_PREFIX, get_thread_count
from ..version import VERSION

LOCAL_SCHEDULER = "local"
LOOPBACK_HOST = "127.0.0.1"
CONNECTION_TIMEOUT_S = 20


def _compute_tile(tile: Tile, job: TileJob) -> None:
    # Dask has a thread for each core already, and pools do not nest.
    with ThreadPoolExecutor(1, POOL_THREAD_PREFIX) as pool:
        pool.submit(job.compute_tile, tile).result()


def _describe_worker(directory: Path) -> tuple[str, bool]:
    return VERSION, directory.is_dir()


def _check_workers(client: Any, store_directory: Path) -> None:
    for address, result in client.run(_describe_worker, store_directory, on_error="return").items():
        if isinstance(result, Exception) or result[0] != VERSION:
            raise InputError(f"The worker at {address} does not have Landwright {VERSION}. Install it there.")
        if not result[1]:
            raise InputError(f"The worker at {address} does not share the output directory {store_directory.parent}.")


def _run_tiles(client: Any, job: TileJob, tiles: list[Tile]) -> Iterator[object]:
    import cloudpickle
    from distributed import KilledWorker, as_completed

    # A task, as scattered data would be lost with the workers that hold it.
    job_future = client.submit(cloudpickle.loads, cloudpickle.dumps(job), pure=False)
    futures = client.map(_compute_tile, tiles, job=job_future, pure=False)
    try:
        yield from as_completed(futures, loop=client.loop, with_results=True)
    except KilledWorker as error:
        raise LandwrightError(
            f"A tile has killed each worker that ran it, perhaps for lack of memory: {error}"
        ) from None


@contextlib.contextmanager
def connect_cluster(scheduler: str, store_directory: Path) -> Iterator[TileRunner]:
    """`scheduler` is LOCAL_SCHEDULER or an address. The workers must see `store_directory` at the same path."""
    if not find_spec("distributed"):
        raise InputError("--scheduler needs Dask. Install it with: pip install 'landwright[cluster]'")
    import dask.config
    from distributed import Client, LocalCluster

    with contextlib.ExitStack() as stack:
        stack.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "2GB"}))
        cluster: Any = scheduler
        if scheduler == LOCAL_SCHEDULER:
            # A worker runs whatever it is sent, so temporary certificates keep out this machine's other users.
            http_address = f"{LOOPBACK_HOST}:0"
            cluster = LocalCluster(
                n_workers=get_thread_count(), threads_per_worker=1, host=LOOPBACK_HOST, security=True,
                dashboard_address=None, scheduler_kwargs={"dashboard_address": http_address},
                worker_dashboard_address=http_address, silence_logs=logging.ERROR,
            )  # fmt: skip
            stack.enter_context(cluster)
        try:
            client = stack.enter_context(Client(cluster, timeout=CONNECTION_TIMEOUT_S, set_as_default=False))
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot connect to --scheduler {scheduler}: {error}") from None
        _check_workers(client, store_directory)
        yield partial(_run_tiles, client)
