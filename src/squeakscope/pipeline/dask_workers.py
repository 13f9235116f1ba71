"""Workers on a Dask cluster. They read the audio themselves, so they must see it under the same path."""

import concurrent.futures
import importlib.metadata
import time
from collections.abc import Iterator
from contextlib import contextmanager

from squeakscope.core.errors import SqueakscopeError, import_extra
from squeakscope.core.progress import Progress, no_progress
from squeakscope.core.version import VERSION
from squeakscope.pipeline.executors import Workers

_CONNECT_S = 10
# Batch systems start workers one by one, so enough work is queued for those still to come.
_LEAST_COUNT = 64


class ClusterError(SqueakscopeError):
    """A cluster cannot be reached, or cannot do the work."""


@contextmanager
def dask_workers(address: str, progress: Progress = no_progress) -> Iterator[Workers]:
    """The workers of the scheduler at an address such as `tcp://host:8786`, once it has any.

    The scheduler hands a lost worker's tasks to the others.
    """
    distributed = import_extra("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise ClusterError(
            f"{address}: no Dask scheduler answers there. Start one with `dask scheduler`, and give the "
            "address that it prints, such as tcp://127.0.0.1:8786."
        ) from error
    try:
        with client:
            while not client.nthreads():
                progress("Waiting for the cluster's first worker", 0, 1)
                time.sleep(0.5)
            versions = client.run(importlib.metadata.version, "squeakscope", on_error="return")
            for worker, version in versions.items():
                if version != VERSION and not isinstance(version, OSError):
                    raise ClusterError(
                        f"{worker}: this worker does not have Squeakscope {VERSION}. Install it there."
                    )
            yield Workers(client.get_executor(pure=False), max(sum(client.nthreads().values()), _LEAST_COUNT))
    except (distributed.KilledWorker, concurrent.futures.CancelledError, OSError) as error:
        raise ClusterError(
            f"{address}: the cluster stopped working ({type(error).__name__}). Check its logs and its "
            "workers' memory, then repeat the command; finished recordings are kept."
        ) from error
