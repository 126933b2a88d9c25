import numpy as np
import pytest

import cgt
from cgt.maskers import Image
from tests.models.brute_force import indices_of

GENERATOR = np.random.default_rng(0)
IMAGES, OTHERS = GENERATOR.integers(0, 256, (2, 2, 5, 7, 3), dtype=np.uint8)
FILTERS = GENERATOR.normal(size=(5, 7, 3, 4)) / 1000
GRID = np.array([0, 0, 0, 1, 1])[:, None] * 3 + [0, 0, 0, 1, 1, 2, 2]


def network(images):
    assert images.dtype == np.uint8
    return np.tanh(np.tensordot(images, FILTERS, 3)).prod(axis=1)


def by_definition(image, regions, n, others, weights=None):
    kept = (np.arange(2**n)[:, None, None] >> regions & 1 == 1)[..., None]
    worths = np.average([network(np.where(kept, image, b)) for b in others], 0, weights)
    return np.diag(indices_of(worths))


@pytest.mark.parametrize("first", [False, True])
@pytest.mark.parametrize("fill", [None, 9, (1, 2, 3), "background"])
def test_a_grid_gets_the_definition(first, fill):
    def laid(images):
        return np.moveaxis(images, 3, 1) if first else images

    def predict(images):
        return network(np.moveaxis(images, 1, 3) if first else images)

    if fill == "background":
        others, weights = OTHERS, [1, 3]
        options = {
            "masker": Image((2, 3)),
            "background": laid(OTHERS),
            "background_weights": weights,
        }
    else:
        others, weights = np.uint8([fill or 0]), None
        options = {"masker": Image((2, 3), fill=fill)}
    found = cgt.explain(predict, laid(IMAGES), **options)
    assert found.players[1] == (0, 1)
    np.testing.assert_array_equal(found.images, IMAGES)
    for image, values in zip(IMAGES, found.values, strict=True):
        np.testing.assert_allclose(
            values, by_definition(image, GRID, 6, others, weights), atol=1e-13
        )


def test_each_image_has_its_own_segments():
    maps = np.array([GENERATOR.integers(0, 5, (5, 7)), GENERATOR.integers(1, 3, (5, 7))])
    found = cgt.explain(network, IMAGES, masker=Image(segments=10 * maps))
    assert found.players == (0, 10, 20, 30, 40)
    assert not found.values[1, [0, 3, 4]].any()
    for image, regions, values in zip(IMAGES, maps, found.values, strict=True):
        np.testing.assert_allclose(
            values, by_definition(image, regions, 5, np.uint8([0])), atol=1e-13
        )


def test_groups_of_cells_are_larger_segments(tmp_path):
    ids = np.array([[0, 1, 1], [2, 2, 0]])
    found = cgt.explain(network, IMAGES, masker=Image((2, 3)), groups=ids)
    wanted = cgt.explain(network, IMAGES, masker=Image(segments=ids.ravel()[GRID]))
    found.save(tmp_path / "saved.json")
    loaded = cgt.load(tmp_path / "saved.json")
    for name in ("values", "segments", "images"):
        np.testing.assert_allclose(getattr(loaded, name), getattr(wanted, name))


@pytest.mark.parametrize(
    ("shape", "channels", "each"),
    [
        ((8, 9), None, (8, 9)),
        ((2, 8, 9), None, (8, 9)),
        ((8, 9, 3), None, (8, 9, 3)),
        ((3, 8, 9), "first", (3, 8, 9)),
        ((3, 8, 9), "none", (8, 9)),
        ((2, 1, 8, 9), None, (1, 8, 9)),
        ((2, 8, 9, 7), "last", (8, 9, 7)),
    ],
)
def test_the_model_gets_the_axes_and_dtype_of_x(shape, channels, each):
    def total(images):
        assert (images.shape[1:], images.dtype) == (each, np.float32)
        assert len(images) <= 64
        return images.reshape(len(images), -1).sum(axis=1)

    found = cgt.explain(total, np.ones(shape, "f4"), masker=Image(3, fill=0.1, channels=channels))
    np.testing.assert_allclose(found.values.sum(), 0.9 * np.prod(shape), 1e-5)


@pytest.mark.parametrize(
    ("X", "background", "options", "message"),
    [
        (np.ones((3, 8, 8)), None, {}, "two ways"),
        (np.ones((2, 3, 8, 3)), None, {}, "two ways"),
        (np.ones(5), None, {}, "X must be one or more images"),
        (IMAGES, None, {"grid": 6}, "finer"),
        (IMAGES, None, {"grid": 0}, "grid"),
        (IMAGES, None, {"grid": GRID}, "segments="),
        (IMAGES, None, {"fill": 0.5}, "does not fit"),
        (IMAGES, None, {"fill": (1, 2)}, "3 channels"),
        (IMAGES, OTHERS, {"fill": 1}, "not both"),
        (IMAGES, OTHERS[:, :4], {}, "must be alike"),
        (IMAGES, None, {"segments": GRID.T}, "segments must have shape"),
        (IMAGES, None, {"segments": GRID / 2}, "whole numbers"),
    ],
)
def test_refusals(X, background, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        cgt.explain(network, X, background, masker=Image(**options))
