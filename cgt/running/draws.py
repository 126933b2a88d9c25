"""Keep workers from repeating a game's random draws.

Each worker has a copy of the game, and so of its generators. One that the game draws from gets a
stream of its own for each block of work. One that it only holds, as data or as a seed to copy,
must stay as it is. Only running the game tells them apart, so a worker starts with its copies
untouched, and does a block again the first time that it finds one moved, or newly made. A budget
leaves no room for that, so there a `Trial` in the calling process tells them apart beforehand.
"""

import io
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import import_module
from typing import Any, NamedTuple, TypeVar

from cgt.running.fingerprint import find_generators
from cgt.running.generators import entropy_of, global_generators, move_on, reseed, state_of

Result = TypeVar("Result")

# A game that draws its data on first use moves a generator too, but only once.
_BLOCKS_TO_DRAW = 2
# The ends and three pairs of other sizes, since many games draw nothing for the empty coalition.
_TRIAL_ROWS = 8


class Plan(NamedTuple):
    """What the caller tells the workers about their generators."""

    seeds: dict[str, bytes]
    # Those known to be drawn from, and the calls of cached functions that make any of them.
    drawing: frozenset[str]
    makers: list[tuple[str, tuple[Any, ...]]]
    # Whether a block must not be done twice.
    once: bool


def _global_generator(name: str) -> Any:
    import_module(name)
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
        self.cached, self._results = found.cached, found.results
        self._names_seeding = found.names_seeding

    def add_new(self, subject: Any) -> bool:
        """Take in the generators that the subject has made since, and say if there were any."""
        known = set(map(id, self.all.values()))
        found = find_generators(subject)
        new = {
            n: g for n, g in found.generators.items() if n not in self.all and id(g) not in known
        }
        self.held |= new
        self.all |= new
        self.cached, self._results = found.cached, found.results
        return bool(new)

    def add_global(self) -> set[str]:
        """Take in the global generators of libraries that were imported since, and name them."""
        new = {name: g for name, g in global_generators().items() if name not in self.all}
        self.all |= new
        return set(new)

    @property
    def may_draw(self) -> bool:
        """Whether anything shows that the subject might draw."""
        return bool(self.held) or self.names_global

    def show_noise(self, work: Callable[[], Result]) -> tuple[Result, bool]:
        """Do some work, and say if it drew from a generator that the subject names and never seeds.

        A library may take a seed from a global one and not use it, so that alone shows nothing.
        """
        named = self.all if self.names_global else self.held
        before = {name: state_of(generator) for name, generator in named.items()}
        result = work()
        moved = any(state_of(named[name]) != state for name, state in before.items())
        return result, moved and not self._names_seeding

    def plan(self, drawing: frozenset[str], once: bool) -> Plan:
        """Where the workers' streams come from: so the same states give the same streams."""
        self.add_global()
        seeds = {name: entropy_of(state_of(generator)) for name, generator in self.all.items()}
        makers = [
            call
            for path, call in self._results.items()
            if any(name.startswith(path) for name in drawing)
        ]
        return Plan(seeds, drawing, makers, once)

    def move_on(self, drawn: Iterable[str]) -> None:
        """Make the next seeds differ, for the generators that workers drew from."""
        for name in self.all.keys() & drawn:
            move_on(self.all[name])


class Trial:
    """The first few blocks, which the caller does itself to see which generators are drawn from."""

    def __init__(self, subject: Any, generators: Generators) -> None:
        self._subject, self._generators = subject, generators
        self._moves: Counter[str] = Counter()
        self._blocks = self._rows = 0

    @property
    def drawing(self) -> frozenset[str]:
        """The generators that the game draws from."""
        return frozenset(name for name, moves in self._moves.items() if moves >= _BLOCKS_TO_DRAW)

    @property
    def changed(self) -> bool:
        """Whether any generator has moved, or has been made."""
        return bool(self._moves)

    @property
    def over(self) -> bool:
        """Whether enough has been seen."""
        settled = bool(self.drawing) and self.drawing >= self._generators.held.keys()
        return settled or (self._rows >= _TRIAL_ROWS and self._blocks >= _BLOCKS_TO_DRAW)

    def watch(self, work: Callable[[], Result], rows: int) -> Result:
        """Do a block of so many rows."""
        generators = self._generators
        before = {name: state_of(generator) for name, generator in generators.all.items()}
        result = work()
        generators.add_new(self._subject)
        self._moves.update(n for n, g in generators.all.items() if state_of(g) != before.get(n))
        self._blocks, self._rows = self._blocks + 1, self._rows + rows
        return result


class Streams:
    """A worker's side of it."""

    def __init__(self, copy: Any) -> None:
        self._copy, self._generators, self._blocks = copy, Generators(copy), 0
        self._drawing = set(global_generators() if self._generators.names_global else ())

    @contextmanager
    def task(self, plan: Plan, number: int) -> Iterator[set[str]]:
        """Serve `apart` for one task. The set fills with the generators that it draws from."""
        drawn: set[str] = set()
        seeds = plan.seeds
        self._follow(plan)

        def run(key: Any, work: Callable[[], Any]) -> Any:
            while True:
                drawing = set(self._drawing)
                idle = {
                    n: state_of(g) for n, g in self._generators.held.items() if n not in drawing
                }
                with self._on_streams(drawing, seeds, key, drawn):
                    result = work()
                moved = self._moved(idle)
                # A library that the game has just imported was on no stream of this task's.
                moved |= self._generators.add_global()
                self._drawing |= moved
                more = not moved and self._finds_more()
                if plan.once:
                    drawn.update(moved)
                if plan.once or not (moved or more):
                    return result

        token = _RUN.set(run)
        try:
            # A library may draw from these unseen, and a forked worker has its parent's states.
            with self._on_streams(global_generators().keys() - self._drawing, seeds, number, drawn):
                yield drawn
        finally:
            _RUN.reset(token)

    def _follow(self, plan: Plan) -> None:
        """Make what the caller's trial found in caches, so that it has a stream from the start."""
        generators = self._generators
        generators.add_global()
        if plan.makers and not self._blocks and not plan.drawing <= generators.all.keys():
            for path, arguments in plan.makers:
                if path in generators.cached:
                    generators.cached[path](*arguments)
            generators.add_new(self._copy)
        self._drawing |= plan.drawing & generators.all.keys()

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
