"""Keep workers from repeating a game's random draws.

Each worker has a copy of the game, and so of its generators. One that the game draws from gets a
stream of its own for each block of work. One that it only holds, as data or as a seed to copy,
must stay as it is. Only running the game tells them apart, so a worker starts with its copies
untouched, and does a block again the first time that it finds one moved, or newly made.
"""

import io
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from cgt.running.fingerprint import find_generators
from cgt.running.generators import entropy_of, global_generators, move_on, reseed, state_of

Result = TypeVar("Result")


def _global_generator(name: str) -> Any:
    return global_generators()[name]


def pickled(subject: Any) -> bytes:
    """For a worker. Functions such as `random.random` get its global generator, and not a copy."""
    import cloudpickle

    names = {id(generator): name for name, generator in global_generators().items()}

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: Any) -> Any:
            if id(value) in names:
                return _global_generator, (names[id(value)],)
            return super().reducer_override(value)

    with io.BytesIO() as file:
        Pickler(file).dump(subject)
        return file.getvalue()


class Generators:
    """The generators within something, and the global ones, by name."""

    def __init__(self, subject: Any) -> None:
        found = find_generators(subject)
        self.held, self.names_global = found.generators, found.names_global_generator
        self.all = {**global_generators(), **self.held}

    def add_new(self, subject: Any) -> bool:
        """Take in the generators that the subject has made since, and say if there were any."""
        known = set(map(id, self.all.values()))
        found = find_generators(subject).generators
        new = {name: g for name, g in found.items() if name not in self.all and id(g) not in known}
        self.held |= new
        self.all |= new
        return bool(new)

    @property
    def may_draw(self) -> bool:
        """Whether anything shows that the subject might draw."""
        return bool(self.held) or self.names_global

    def seeds(self) -> dict[str, bytes]:
        """Where the workers' streams come from: so the same states give the same streams."""
        return {name: entropy_of(state_of(generator)) for name, generator in self.all.items()}

    def move_on(self, drawn: Iterable[str]) -> None:
        """Make the next seeds differ, for the generators that workers drew from."""
        for name in self.all.keys() & drawn:
            move_on(self.all[name])


class Streams:
    """A worker's side of it."""

    def __init__(self, copy: Any) -> None:
        self._copy, self._generators, self._blocks = copy, Generators(copy), 0
        self._drawing = set(global_generators() if self._generators.names_global else ())

    @contextmanager
    def task(self, seeds: dict[str, bytes], number: int) -> Iterator[set[str]]:
        """Serve `apart` for one task. The set fills with the generators that it draws from."""
        drawn: set[str] = set()

        def run(key: Any, work: Callable[[], Any]) -> Any:
            while True:
                drawing = set(self._drawing)
                idle = {
                    n: state_of(g) for n, g in self._generators.held.items() if n not in drawing
                }
                with self._on_streams(drawing, seeds, key, drawn):
                    result = work()
                moved = self._moved(idle)
                self._drawing |= moved
                if not moved and not self._finds_more():
                    return result

        token = _RUN.set(run)
        try:
            # A library may draw from these unseen, and a forked worker has its parent's states.
            with self._on_streams(global_generators().keys() - self._drawing, seeds, number, drawn):
                yield drawn
        finally:
            _RUN.reset(token)

    def _finds_more(self) -> bool:
        """Look for generators that the game makes on first use, after 1, 2, 4, 8 ... blocks."""
        self._blocks += 1
        return self._blocks.bit_count() == 1 and self._generators.add_new(self._copy)

    @contextmanager
    def _on_streams(
        self, names: set[str], seeds: dict[str, bytes], key: Any, drawn: set[str]
    ) -> Iterator[None]:
        for name in names:
            seed = seeds.get(name) or os.urandom(16)
            reseed(self._generators.all[name], entropy_of(seed, key))
        states = {name: state_of(self._generators.all[name]) for name in names - drawn}
        yield
        drawn |= self._moved(states)

    def _moved(self, states: dict[str, Any]) -> set[str]:
        return {n for n, state in states.items() if state_of(self._generators.all[n]) != state}


_RUN: ContextVar[Callable[[Any, Callable[[], Any]], Any] | None] = ContextVar("run", default=None)


def apart(key: Any, work: Callable[[], Result]) -> Result:
    """Do a block of work. On a worker's copy of a game, its draws follow from the key."""
    run = _RUN.get()
    if run is None:
        return work()
    token = _RUN.set(None)  # A call of cgt within the block goes on with the block's streams.
    try:
        return run(key, work)
    finally:
        _RUN.reset(token)
