"""Call torch modules, and functions of tensors, on the arrays that a mixer makes.

Whoever has a module or a tensor has imported torch, so it is only looked up here.
"""

import sys
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np

from cgt.base.numbers import Array
from cgt.models.kinds import from_tensor, is_frame, is_sparse, is_tensor


def _as_tensor(batch: Any, device: Any, floats: Any) -> Any:
    """A batch on a device, with its floating numbers in the dtype `floats` if there is one."""
    if not is_tensor(batch):
        if is_frame(batch) or is_sparse(batch):
            batch = batch.to_numpy() if is_frame(batch) else batch.toarray()
        if not isinstance(batch, np.ndarray):
            return batch
        if batch.dtype == object:
            try:
                batch = batch.astype(float)
            except (TypeError, ValueError) as error:
                raise TypeError(f"a torch model takes only numbers: {error}") from None
        batch = sys.modules["torch"].from_numpy(np.require(batch, requirements=["C", "W"]))
    return batch.to(device=device, dtype=floats if batch.is_floating_point() else None)


def _scores(found: Any) -> Any:
    """What a model returned, as an array. Of several named fields, it is the logits."""
    if isinstance(found, Mapping) and "logits" in found:
        found = found["logits"]
    if isinstance(found, Mapping) or (isinstance(found, tuple) and any(map(is_tensor, found))):
        raise TypeError(
            f"the model returns a {type(found).__name__} without logits: "
            "pass a function that picks one tensor from it"
        )
    return from_tensor(found)


@contextmanager
def _evaluating(module: Any) -> Iterator[None]:
    """Switch off dropout and the updates of batch statistics, and then restore each part's mode."""
    modes = [(part, getattr(part, "training", False)) for part in module.modules()]
    if not any(training for _, training in modes):
        yield
        return
    module.eval()
    try:
        yield
    finally:
        for part, training in modes:  # Parents come first, and so each part has the last word.
            if part.training != training:
                part.train(training)


class TorchModule:
    """A module as a function of arrays, on the device and in the dtype of its parameters."""

    # What the values are shares of is the module's own affair.
    scale = None

    def __init__(self, module: Any) -> None:
        self.module = module

    @property
    def classes(self) -> tuple[Hashable, ...] | None:
        """The labels of a transformers classifier."""
        labels = getattr(getattr(self.module, "config", None), "id2label", None)
        return tuple(labels[k] for k in sorted(labels)) if labels else None

    def __call__(self, batch: Any) -> Array:
        """The module's outputs for an array, or for a dict of its keyword arguments."""
        module = self.module
        held = list(chain(module.parameters(), module.buffers()))
        device = held[0].device if held else None
        floats = next((one.dtype for one in held if one.is_floating_point()), None)
        with sys.modules["torch"].no_grad(), _evaluating(module):
            if isinstance(batch, Mapping):
                named = {name: _as_tensor(one, device, floats) for name, one in batch.items()}
                return _scores(module(**named))
            inputs = _as_tensor(batch, device, floats)
            try:
                found = module(inputs)
            except RuntimeError:
                # Whole numbers may be ids to look up, or measurements. Only the module knows.
                if floats is None or not is_tensor(inputs) or inputs.is_floating_point():
                    raise
                found = module(inputs.to(floats))
            return _scores(found)


class OfTensors:
    """A function that gets tensors like the one that is being explained, without gradients."""

    def __init__(self, function: Callable[[Any], Any], like: Any) -> None:
        self.function, self._device = function, like.device
        self._floats = like.dtype if like.is_floating_point() else None

    def __call__(self, batch: Any) -> Array:
        """The function's outputs for an array."""
        with sys.modules["torch"].no_grad():
            return _scores(self.function(_as_tensor(batch, self._device, self._floats)))
