"""Call a transformers pipeline that classifies texts."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from cgt.base.numbers import Array


class TextPipeline:
    """A text-classification pipeline as a function from texts to the score of every label."""

    def __init__(self, pipeline: Any) -> None:
        labels = pipeline.model.config.id2label
        self.pipeline = pipeline
        self.classes: tuple[Hashable, ...] = tuple(labels[k] for k in sorted(labels))
        if len(set(self.classes)) < len(self.classes):
            raise ValueError("the pipeline's labels repeat, so its scores cannot be told apart")

    @property
    def scale(self) -> str | None:
        """It is "probability", unless the pipeline may have been set to give something else."""
        options = getattr(self.pipeline, "_postprocess_params", {})
        config = self.pipeline.model.config
        chosen = options.get("function_to_apply") or getattr(config, "function_to_apply", None)
        return None if chosen or config.problem_type == "regression" else "probability"

    def __call__(self, texts: Any) -> Array:
        """The scores by text and label."""
        if not (isinstance(texts, list) and isinstance(texts[0], str)):
            raise TypeError("a text pipeline needs texts: pass masker=cgt.maskers.Text()")
        pads = self.pipeline.tokenizer.pad_token is not None
        found = self.pipeline(texts, top_k=None, batch_size=len(texts) if pads else 1)
        scores = [{one["label"]: one["score"] for one in each} for each in found]
        # The pipeline computes in float32, and the dtype tells how much rounding to expect.
        return np.array([[each[label] for label in self.classes] for each in scores], np.float32)
