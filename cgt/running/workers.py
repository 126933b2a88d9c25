"""Run tasks through joblib, with what they share sent to each worker once.

joblib cannot address a worker, and workers come and go. So a task names what it needs, a worker
that lacks it says so, and the task goes out again with a copy attached.
"""

import itertools
import os
import sys
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from importlib import import_module
from typing import Any, NamedTuple, TypeVar

from cgt._util.jobs import count_workers
from cgt._util.progress import Progress
from cgt.running.draws import Generators, Plan, Streams, Trial, apart, pickled

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_KEPT = 4
_HOST = uuid.uuid4().hex
# What this process shares with its threads, and the latest things that it was sent.
_OWN: dict[str, Any] = {}
_RECEIVED: dict[str, tuple[Any, Streams]] = {}
if hasattr(os, "register_at_fork"):
    # A forked worker shares nothing with its parent, least of all random generators.
    os.register_at_fork(after_in_child=_OWN.clear)


@dataclass
class _Task:
    """One small object, because Dask would scatter large arguments, and lose them with a worker."""

    function: Callable[[Any, Any], Any]
    item: Any
    number: int
    key: str
    plan: Plan
    in_blocks: bool
    copy: bytes | None = None


class _Reply(NamedTuple):
    number: int
    worker: tuple[str, int]
    # Empty if the worker lacks a copy.
    result: list[Any]
    drawn: set[str]


def _received(task: _Task) -> tuple[Any, Streams] | None:
    held = _RECEIVED.get(task.key)
    if held is None and task.copy is not None:
        import cloudpickle

        shared = cloudpickle.loads(task.copy)
        held = _RECEIVED[task.key] = shared, Streams(shared[0])
        for old in list(_RECEIVED)[:-_MOST_KEPT]:
            _RECEIVED.pop(old, None)
    return held


def _run(task: _Task) -> _Reply:
    worker = _HOST, os.getpid()
    drawing: AbstractContextManager[set[str]] = nullcontext(set())
    if (shared := _OWN.get(task.key)) is None:
        if (held := _received(task)) is None:
            return _Reply(task.number, worker, [], set())
        shared, drawing = held[0], held[1].task(task.plan, task.number)
    work = partial(task.function, shared[0], task.item)
    try:
        with Progress(1, "tasks", silent=True), _configured(shared[1]), drawing as drawn:
            result = work() if task.in_blocks else apart(("task", task.number), work)
        return _Reply(task.number, worker, [result], drawn)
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
    """Workers that all have `shared`. With one, tasks run here and nothing is copied.

    With `once`, no work is done twice. Unless it is `steady`, `shared` is then first `on_trial`.
    """

    def __init__(
        self, shared: Any, n_jobs: int | None, once: bool = False, steady: bool = False
    ) -> None:
        self._once, self._tries = once, once and not steady
        self.count, self._n_jobs = count_workers(n_jobs), n_jobs
        self._shared, self._key, self._copy = (shared, _sklearn_settings()), uuid.uuid4().hex, b""
        self._numbers = itertools.count()
        self._request: tuple[Plan, set[str]] | None = None

    @cached_property
    def _generators(self) -> Generators:
        return Generators(self._shared[0])

    @property
    def may_draw(self) -> bool:
        """Whether several workers have something that might draw random numbers."""
        return self.count > 1 and self._generators.may_draw

    @cached_property
    def _trial(self) -> Trial:
        return Trial(self._shared[0], self._generators)

    @property
    def on_trial(self) -> bool:
        """Whether the next block should go to `try_here`."""
        return self._tries and self.may_draw and not self._trial.over

    def try_here(self, work: Callable[[], Result], rows: int) -> Result:
        """Do a block in this process, and see which generators it draws from."""
        with suppress(TypeError):  # Running the game may open something that cannot be sent.
            self._pickled()
        result = self._trial.watch(work, rows)
        if self._trial.over and self._trial.changed:
            with suppress(Exception):
                self._copy = pickled(self._shared)
        return result

    @contextmanager
    def one_request(self) -> Iterator[None]:
        """The calls of `map` within this share their seeds, and later ones get new seeds."""
        if self.count == 1 or self._request is not None:
            yield
            return
        self._request = self._generators.plan(self._trial.drawing, self._once), set()
        try:
            yield
        finally:
            self._generators.move_on(self._request[1])
            self._request = None

    def _pickled(self) -> bytes:
        try:
            self._copy = self._copy or pickled(self._shared)
        except Exception as error:
            raise TypeError(
                f"the game cannot be sent to other processes ({error}); threads need no copy: "
                "run under joblib.parallel_config(backend='threading')"
            ) from error
        return self._copy

    def map(
        self,
        function: Callable[[Any, Item], Result],
        items: Iterable[Item],
        *,
        in_blocks: bool = False,
    ) -> Generator[tuple[Item, Result], None, None]:
        """Each item with ``function(shared, item)``, as they finish. Items are drawn as needed.

        Each item has random draws of its own. With `in_blocks`, the function divides them further
        by calling `apart`.
        """
        if self.count == 1:
            yield from ((item, function(self._shared[0], item)) for item in items)
            return
        with self.one_request():
            assert self._request is not None
            plan, drawn = self._request
            tasks = (
                _Task(function, item, next(self._numbers), self._key, plan, in_blocks)
                for item in items
            )
            yield from self._through_joblib(tasks, drawn)

    def _through_joblib(
        self, fresh: Iterator[_Task], drawn: set[str]
    ) -> Generator[tuple[Any, Any], None, None]:
        import joblib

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
                for number, worker, result, moved in (outputs := parallel(tasks())):
                    task = sent.pop(number)
                    drawn |= moved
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
            _OWN.pop(self._key, None)
            if sent:  # joblib would warn that it drops the tasks under way.
                with warnings.catch_warnings(action="ignore"):
                    outputs.close()
