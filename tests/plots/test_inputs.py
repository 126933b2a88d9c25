"""Coloured text, and heat maps over images."""

import io
from html.parser import HTMLParser

import matplotlib.pyplot as plt
import numpy as np
import pytest

import cgt
from cgt import plots

TEXTS = ['<b>good</b> & $\\bad$\n  "so-so"', "good " * 70]


def mood(texts):
    return [text.count("good") - text.count("bad") for text in texts]


def explained(texts):
    return cgt.explain(mood, texts, masker=cgt.maskers.Text(), rng=0)


def test_markup_in_a_text_stays_text():
    tags, shown, parser = set(), [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), shown.append
    parser.feed(explained(TEXTS[0])._repr_html_())
    assert tags == {"div", "small", "span"}
    assert TEXTS[0] in "".join(shown)


def test_words_have_their_colours_and_stay_inside_without_overlap():
    ax = explained(TEXTS).plot()
    ax.figure.savefig(io.BytesIO())
    words = [text for text in ax.texts if not text.get_text().startswith("row")]
    assert [word.get_text() for word in words] == " ".join(TEXTS).split()
    good, neutral, bad = (patch.get_facecolor() for patch in ax.patches[:3])
    assert (good[2] > good[0], neutral, bad[0] > bad[2]) == (True, (1, 1, 1, 1), True)
    boxes = [word.get_window_extent() for word in words]
    assert max(box.x1 for box in boxes) <= ax.figure.bbox.x1
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_a_waterfall_has_one_texts_words():
    ax = plots.plot_waterfall(explained(["a b c d", "good bad bad"]), row=1)
    assert {label.get_text() for label in ax.get_yticklabels()} == {"good", "bad", "bad #2"}


def test_each_pixel_has_its_regions_value():
    maps = np.random.default_rng(0).integers(0, 3, (2, 5, 6))
    masker = cgt.maskers.Image(segments=maps)
    found = cgt.explain(lambda x: x.sum(axis=(1, 2, 3)), np.ones((2, 3, 5, 6)), masker=masker)
    figure = found.plot().figure
    figure.savefig(io.BytesIO())
    for ax, regions in zip(figure.axes, maps, strict=False):
        np.testing.assert_allclose(
            ax.images[1].get_array(), 3 * np.bincount(regions.ravel())[regions]
        )
    with pytest.raises(ValueError, match="row="):
        found.plot(plt.subplots()[1])
    with pytest.raises(ValueError, match="from 0 to 1"):
        found.plot(row=2)
    with pytest.raises(ValueError, match="no texts"):
        plots.plot_text(found)
