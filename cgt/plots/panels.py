"""What pictures of explained rows share: which rows and output, their headings, and the scale."""

from collections.abc import Hashable
from numbers import Integral
from typing import Any

import numpy as np

from cgt._util.arguments import require_count
from cgt._util.display import show
from cgt._util.extras import optional
from cgt.models.explanation import Explanation
from cgt.plots.canvas import PLAIN, require_type, short


def output_of(explanation: Explanation, output: Hashable | None) -> Any:
    """The index of one output, along an axis that may not be there."""
    require_type(explanation, Explanation, "explanation", "what cgt.explain returns")
    if explanation.outputs is None and output is not None:
        raise ValueError(f"output={output!r}, but the explanation has only one")
    return explanation.output_index(output)


def chosen_rows(explanation: Explanation, row: int | None, most: int) -> list[int]:
    """The position of the one row, or of the first few."""
    count = len(explanation.values)
    if row is None:
        return list(range(min(count, require_count(most, "most"))))
    if not (isinstance(row, Integral) and -count <= row < count):
        raise ValueError(f"row must be a position from 0 to {count - 1}, not {row!r}")
    return [row % count]


def way_of(explanation: Explanation, row: int, output: Hashable | None, joint: str = ": ") -> str:
    """Which row it is, and where its values lead."""
    which = explanation.output_index(output)
    start = np.broadcast_to(explanation.baseline, explanation.values[:, 0].shape)[row, *which]
    total = explanation.values[row][:, *which].sum()
    name = f"row {short(explanation.index[row], 24)}"
    name += f", {short(explanation.outputs[which[0]], 24)}" if explanation.outputs else ""
    if explanation.name:  # Only Shapley values add up to the prediction.
        return f"{name}{joint}baseline {show(start, 3)}"
    return f"{name}{joint}from the baseline, {show(start, 3)}, to {show(start + total, 3)}"


def add_scale(
    explanation: Explanation, colours: Any, top: float, shown: int | None, **placing: Any
) -> None:
    """A bar of the colours from -top to top. `shown` is how many of the first rows are drawn."""
    span = optional("matplotlib.colors", "plot").Normalize(-top, top)
    scale = optional("matplotlib.cm", "plot").ScalarMappable(span, colours)
    bar = np.ravel(placing["ax"])[0].figure.colorbar(scale, aspect=40, **placing)
    count = len(explanation.values)
    which = f" (the first {shown} of {count:,} rows)" if shown and shown < count else ""
    bar.set_label(explanation.quantity + which, size=9, **PLAIN)
    bar.ax.tick_params(labelsize=8)
    bar.outline.set_visible(False)
