"""Read a model through the steps of a scikit-learn pipeline."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from cgt.base.numbers import Array
from cgt.models.kinds import is_pandas
from cgt.models.parts import UnreadableError
from cgt.models.readers.reader import Calls, Reader, Reading, Sources
from cgt.models.readers.steps import behind, runs_own_code, sources_after


def _transformed(steps: Sequence[Any], rows: Any) -> Any:
    # A step with copy=False would write into the user's own rows.
    rows = rows.copy() if hasattr(rows, "copy") else rows
    for step in steps:
        rows = step.transform(rows)
    return rows


def _encode(
    steps: Sequence[Any], last: Callable[[Any, Array], Array], doubted: bool, rows: Any, used: Array
) -> Array:
    columns = last(_transformed(steps, rows), used)
    if doubted and is_pandas(rows):  # A mixed row has the label of the row that is explained.
        relabelled = last(_transformed(steps, rows.set_axis(-1 - np.arange(len(rows)))), used)
        if not np.array_equal(columns, relabelled, equal_nan=True):
            raise UnreadableError("one of its steps reads the index, or is random")
    return columns


class PipelineReader(Reader):
    """A pipeline whose `last` step has this reader."""

    def __init__(self, model: Any, last: Reader) -> None:
        super().__init__(model)
        self._last = last

    @property
    def _steps(self) -> list[Any]:
        steps = (step for _, step in self.model.steps[:-1])
        return [step for step in steps if step is not None and not isinstance(step, str)]

    @property
    def scale(self) -> str:
        """That of the last step."""
        return self._last.scale

    @property
    def classes(self) -> tuple[Hashable, ...] | None:
        """Those of the last step."""
        return self._last.classes

    @property
    def sums(self) -> Calls:
        """Those of the last step."""
        return self._last.sums

    @property
    def knows_structure(self) -> bool:
        """Whether the last step has anything to read."""
        return self._last.knows_structure

    def __call__(self, rows: Any) -> Any:
        """The last step's own predictions."""
        return self._last(_transformed(self._steps, rows))

    def read(self, sample: Any) -> Reading:
        """The last step's structure, with its columns traced back to the features."""
        reading = self._last.read(_transformed(self._steps, sample))
        sources: Sources = sources_after(self._steps, sample)
        if isinstance(reading.sources, frozenset):
            sources = behind(sources, reading.sources)
        elif reading.sources is not None:
            sources = [behind(sources, columns) for columns in reading.sources]
        encode = partial(_encode, self._steps, reading.encode, any(map(runs_own_code, self._steps)))
        return replace(reading, encode=encode, sources=sources)
