"""Run tasks through joblib, with what they share sent to each worker once.

joblib cannot address a worker, and workers come and go. So a task names what it needs, a worker
that lacks it says so, and the task goes out again with a copy attached.
"""

import os
import sys
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from importlib import import_module
from typing import Any, TypeVar

from cgt._util.progress import Progress
from cgt.running.resources import count_workers

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_KEPT = 4
_HOST = uuid.uuid4().hex
# What this process shares with its threads, and the latest things that it was sent.
_OWN: dict[str, Any] = {}
_RECEIVED: dict[str, Any] = {}


@dataclass
class _Task:
    """One small object, because Dask would scatter large arguments, and lose them with a worker."""

    function: Callable[[Any, Any], Any]
    item: Any
    number: int
    key: str
    copy: bytes | None


def _run(task: _Task) -> tuple[int, tuple[str, int], list[Any]]:
    """The task's number, the worker, and the result in a list that is empty if it cannot run."""
    worker, shared = (_HOST, os.getpid()), _OWN.get(task.key) or _RECEIVED.get(task.key)
    if shared is None:
        if task.copy is None:
            return task.number, worker, []
        import cloudpickle

        shared = _RECEIVED[task.key] = cloudpickle.loads(task.copy)
        for old in list(_RECEIVED)[:-_MOST_KEPT]:
            _RECEIVED.pop(old, None)
    try:
        with Progress(1, "tasks", silent=True), _configured(shared[1]):
            return task.number, worker, [task.function(shared[0], task.item)]
    except Exception as error:
        if task.key in _OWN or _travels(error):
            raise
        stand_in = RuntimeError(f"{type(error).__name__}: {error}")
        stand_in.__notes__ = getattr(error, "__notes__", [])
        raise stand_in from error


def _travels(error: Exception) -> bool:
    """Whether an exception can be rebuilt in another process. One with extra arguments cannot."""
    import cloudpickle

    try:
        cloudpickle.loads(cloudpickle.dumps(error))
    except Exception:
        return False
    return True


def _sklearn_settings() -> dict[str, Any]:
    """Those of the caller's settings that change what a model does. Workers do not inherit them."""
    settings = sys.modules["sklearn"].get_config() if "sklearn" in sys.modules else {}
    keys = ("transform_output", "enable_metadata_routing")
    return {key: settings[key] for key in keys if settings.get(key) not in (None, False, "default")}


def _configured(settings: dict[str, Any]) -> AbstractContextManager[Any]:
    return import_module("sklearn").config_context(**settings) if settings else nullcontext()


class Workers:
    """Workers that all have `shared`. With one, tasks run here and nothing is copied."""

    def __init__(self, shared: Any, n_jobs: int | None) -> None:
        self.count, self._n_jobs = count_workers(n_jobs), n_jobs
        self._shared, self._key, self._copy = (shared, _sklearn_settings()), uuid.uuid4().hex, b""

    def _pickled(self) -> bytes:
        import cloudpickle

        try:
            self._copy = self._copy or cloudpickle.dumps(self._shared)
        except Exception as error:
            raise TypeError(
                f"the game cannot be sent to other processes ({error}); threads need no copy: "
                "run under joblib.parallel_config(backend='threading')"
            ) from error
        return self._copy

    def map(
        self, function: Callable[[Any, Item], Result], items: Iterable[Item]
    ) -> Generator[tuple[Item, Result], None, None]:
        """Each item with ``function(shared, item)``, as they finish. Items are drawn as needed."""
        if self.count == 1:
            yield from ((item, function(self._shared[0], item)) for item in items)
            return
        import joblib

        fresh = (_Task(function, item, k, self._key, None) for k, item in enumerate(items))
        sent: dict[int, _Task] = {}
        again: deque[_Task] = deque()
        promised: set[tuple[str, int]] = set()

        def tasks() -> Iterator[Any]:
            while task := again.popleft() if again else next(fresh, None):
                sent[task.number] = task
                yield joblib.delayed(_run)(task)

        _OWN[self._key] = self._shared
        parallel = joblib.Parallel(self._n_jobs, return_as="generator_unordered", batch_size=1)
        try:
            while True:
                for number, worker, result in (outputs := parallel(tasks())):
                    task = sent.pop(number)
                    if task.copy is not None and promised:
                        promised.remove(worker if worker in promised else min(promised))
                    if result:
                        yield task.item, result[0]
                    elif worker in promised:
                        again.append(task)
                    else:
                        promised.add(worker)
                        task.copy = self._pickled()
                        again.appendleft(task)
                if not again:
                    return
        finally:
            del _OWN[self._key]
            if sent:  # joblib would warn that it drops the tasks under way.
                with warnings.catch_warnings(action="ignore"):
                    outputs.close()
