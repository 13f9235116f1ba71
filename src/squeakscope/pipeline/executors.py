"""Where work runs. Anything with the interface of `concurrent.futures.Executor` will do."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

from joblib import cpu_count
from threadpoolctl import threadpool_limits

from squeakscope.core.errors import SettingsError

MAX_DEFAULT_THREADS = 8
"""Each thread holds a block of audio and its spectrogram, and a laptop's further cores add little speed."""


@dataclass(frozen=True)
class Workers:
    """An executor and the number of tasks that it can run at once."""

    executor: Executor
    count: int

    def map[Item, Result](
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]:
        """Results in order. Only a few tasks are queued ahead, so memory stays flat and stopping is quick."""
        pending: deque[Future[Result]] = deque()
        try:
            for item in items:
                pending.append(self.executor.submit(function, item))
                if len(pending) > 3 * self.count:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()


@contextmanager
def local_workers(jobs: int | None = None) -> Iterator[Workers]:
    """Threads on this computer, by default one for each core that affinity and quotas allow.

    Every costly step releases the GIL. Unlike processes, threads start at once, share one copy of each
    model, and need no `if __name__ == "__main__"` guard in a user's script on Windows.
    """
    if jobs is not None and jobs < 1:
        raise SettingsError(f"jobs = {jobs}: must be 1 or more.")
    count = jobs or min(cpu_count(), MAX_DEFAULT_THREADS)
    # The matrix library's own threads would only compete with these.
    with (
        threadpool_limits(1, "blas"),
        ThreadPoolExecutor(count, thread_name_prefix="squeakscope") as executor,
    ):
        yield Workers(executor, count)
