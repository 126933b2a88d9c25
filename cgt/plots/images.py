"""Heat maps of the values over their images."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from cgt._util.extras import optional
from cgt.base.numbers import Array
from cgt.models.explanation import Explanation
from cgt.plots.canvas import BLUE, PLAIN, RED
from cgt.plots.panels import add_scale, chosen_rows, output_of, way_of

# How much of the image the largest value covers, and the grey, from 0 to 1, of its darkest pixel.
_OPACITY, _DARKEST = 0.8, 0.4
# Panels in a row, and the inches of each.
_ACROSS, _SIDE = 3, 3.0


def _grey(image: Array) -> Array:
    """The brightness from 0 to 1, however the pixels were scaled. Colour is for the values."""
    light = (image[..., :3] if image.shape[2] == 4 else image).astype(float).mean(axis=2)
    known = np.isfinite(light)
    if not known.any() or not (spread := np.ptp(light[known])):
        return np.ones(light.shape)
    return np.where(known, (light - light[known].min()) / spread, 1)


def _veils() -> Any:
    """A scale from red through nothing at all to blue."""
    colours = optional("matplotlib.colors", "plot")
    shares = np.linspace(-1, 1, 255)
    veils = [colours.to_rgba(BLUE if s > 0 else RED, _OPACITY * abs(s)) for s in shares]
    return colours.ListedColormap(veils)


def plot_image(
    explanation: Explanation,
    ax: Any = None,
    *,
    row: int | None = None,
    output: Hashable | None = None,
    most: int = 6,
) -> Any:
    """Draw an image in grey, blue where a region raises the prediction and red where it lowers it.

    Each pixel has the value of its whole region, so a large region is not paler than a small one.

    Parameters
    ----------
    explanation : Explanation
        From `explain` with a `cgt.maskers.Image`.
    ax : matplotlib.axes.Axes, optional
        Where to draw one image.
    row : int, optional
        The position of one image. The default is the first `most`, on one scale of colours.
    output : label, optional
        Which output, if there are several.
    most : int

    Returns
    -------
    matplotlib.axes.Axes
        Those of the first image.

    Examples
    --------
    >>> import cgt
    >>> corner = lambda images: images[:, 0, 0]
    >>> found = cgt.explain(corner, [[3, 1], [4, 1]], masker=cgt.maskers.Image(grid=(1, 2)))
    >>> cgt.plots.plot_image(found).images[1].get_array().tolist()
    [[3.0, 0.0], [3.0, 0.0]]
    """
    which = output_of(explanation, output)
    images, segments = explanation.images, explanation.segments
    if images is None or segments is None:
        raise ValueError(
            "the explanation has no images: pass masker=cgt.maskers.Image() to explain"
        )
    rows, values = chosen_rows(explanation, row, most), explanation.values[:, :, *which]
    if ax is not None and len(rows) > 1:
        raise ValueError(f"the explanation has {len(values)} images: choose one for ax with row=")
    panels = [ax] if ax is not None else _panels(len(rows), images.shape[1] / images.shape[2])
    top, colours = np.abs(values[rows]).max() or 1, _veils()
    for k, panel in zip(rows, panels, strict=True):
        shades = _DARKEST + (1 - _DARKEST) * _grey(images[k])
        panel.imshow(shades, "gray", vmin=0, vmax=1)
        heat = values[k][segments[k % len(segments)]]
        panel.imshow(heat, colours, vmin=-top, vmax=top, interpolation="nearest")
        panel.set_title(way_of(explanation, k, output, "\n"), size=9, **PLAIN)
        panel.set_axis_off()
    add_scale(explanation, colours, top, len(rows) if row is None else None, ax=panels, shrink=0.9)
    return panels[0]


def _panels(count: int, tallness: float) -> list[Any]:
    across, down = min(count, _ACROSS), -(-count // _ACROSS)
    side = _SIDE * (1.4 if count == 1 else 1)
    size = side * across + 0.9, (side * np.clip(tallness, 0.5, 2) + 0.4) * down
    figure = optional("matplotlib.pyplot", "plot").figure(figsize=size, layout="constrained")
    return [figure.add_subplot(down, across, k + 1) for k in range(count)]
