import re

import numpy as np
import pandas as pd
import pytest

import cgt
from cgt.maskers import Text
from tests.models.brute_force import indices_of

TEXTS = ["not good , not bad", "good", "", "very very good film"]


def mood(texts):
    assert type(texts) is list
    return [
        text.count("good") * (1 + text.count("very")) - 3 * text.count("not good") + text.count("_")
        for text in texts
    ]


def by_definition(text, mask):
    words = text.split()
    subsets = (
        [w if s >> i & 1 else mask for i, w in enumerate(words)] for s in range(2 ** len(words))
    )
    worths = np.array(mood([" ".join(filter(None, subset)) for subset in subsets]), float)
    return np.diag(indices_of(worths)), worths[0]


def mixes(masker, text):
    mixer = masker.bind(text, None)
    n = len(mixer.features)
    keep = np.arange(2**n)[:, None] >> np.arange(n) & 1 == 1
    return mixer.mix(keep, np.zeros(2**n, int), np.zeros(2**n, int))


@pytest.mark.parametrize("mask", ["", "_"])
def test_texts_of_any_length_get_the_definition(mask):
    found = cgt.explain(mood, TEXTS, masker=Text(mask=mask))
    assert found.exact
    for k, text in enumerate(TEXTS):
        values, baseline = by_definition(text, mask)
        np.testing.assert_allclose(found.values[k, : len(values)], values, atol=1e-12)
        assert not found.values[k, len(values) :].any()
        assert found.row(k).baseline == baseline
        assert found.data[k, : len(values)].tolist() == text.split()


@pytest.mark.parametrize("method", ["auto", "linear"])
def test_estimates_add_up_from_each_texts_own_baseline(method):
    texts, sizes = ["very good " * 9, "not good at all " * 6, "good"], []

    def predict(batch):
        sizes.append(len(batch))
        return mood(batch)

    found = cgt.explain(predict, texts, masker=Text(mask="_"), method=method, rng=0)
    np.testing.assert_allclose(found.baseline, [18, 24, 1])
    np.testing.assert_allclose(found.baseline + found.values.sum(axis=1), mood(texts))
    assert max(sizes) == 64


def test_all_words_give_the_text_itself_and_none_are_glued_together():
    text = "  a\tb \n\n c\u00a0d  "
    found = mixes(Text(), text)
    assert found[-1] == text
    for subset, mixed in enumerate(found):
        assert mixed.split() == [w for i, w in enumerate("abcd") if subset >> i & 1]
    assert mixes(Text(), "a b c") == ["", "a", "b", "a b", "c", "a c", "b c", "a b c"]


def test_what_a_pattern_does_not_match_stays():
    assert mixes(Text(r"\w+", mask="?"), "Hi, you!") == ["?, ?!", "Hi, ?!", "?, you!", "Hi, you!"]


class Tokenizer:
    """Splits off "un", and knows no numbers."""

    mask_token, unk_token, unk_token_id, all_special_ids = "[MASK]", "[UNK]", 1, (0, 1)

    def __call__(self, text, return_offsets_mapping):
        found = list(re.finditer(r"\[SEP\]|un|\w+", text))
        ids = [0 if m[0] == "[SEP]" else 1 if m[0].isdigit() else 2 for m in found]
        return {"input_ids": [0, *ids], "offset_mapping": [(0, 0), *(m.span() for m in found)]}


def test_special_tokens_stay_and_unknown_words_play():
    found = mixes(Text(Tokenizer()), "unfair [SEP] 42")
    assert (len(found), found[-1]) == (8, "unfair [SEP] 42")
    assert (found[0], found[2]) == ("[MASK][MASK] [SEP] [MASK]", "[MASK]fair [SEP] [MASK]")


def test_a_row_and_the_print_have_the_texts_own_words():
    found = cgt.explain(mood, pd.Series(TEXTS, list("wxyz")), masker=Text())
    assert found.row(0).players == ("not", "good", ",", "not #2", "bad")
    assert found.row(-3).to_dict() == {"good": 1}
    assert found.row(2).to_dict() == {"": 0}
    assert str(found).splitlines()[-2].split() == ["good", "z", "2"]
    assert found.to_pandas().index.tolist() == list("wxyz")


def test_groups_are_phrases():
    found = cgt.explain(mood, "not good , very good", masker=Text(), groups=[0, 0, 1, 2, 1])
    assert found.row(0).players == ("not good", ", … good", "very")
    game = cgt.MaskedGame(mood, "not good , very good", masker=Text())
    wanted = cgt.shapley(cgt.group(game, [[0, 1], [2, 4], [3]]))
    np.testing.assert_allclose(found.values[0], wanted.values)


def test_a_fitted_pipeline_of_texts():
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    model = make_pipeline(CountVectorizer(), LogisticRegression()).fit(TEXTS, [0, 1, 0, 1])
    weights = dict(zip(model[0].get_feature_names_out(), model[1].coef_[0], strict=True))
    found = cgt.Explainer(model, masker=Text())("very good good")
    np.testing.assert_allclose(found.values[0], [weights[w] for w in ("very", "good", "good")])


@pytest.mark.parametrize("texts", [TEXTS, [""]])
def test_saving(texts, tmp_path):
    found = cgt.explain(mood, texts, masker=Text(mask="_"))
    found.save(tmp_path / "saved.json")
    loaded = cgt.load(tmp_path / "saved.json")
    assert (loaded.texts, str(loaded)) == (tuple(texts), str(found))
    assert cgt.plots.text_html(loaded) == cgt.plots.text_html(found)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: cgt.explain(mood, ["a", None], masker=Text()), "row 1 of X must be text"),
        (lambda: cgt.explain(mood, [], masker=Text()), "no texts"),
        (lambda: cgt.explain(mood, pd.DataFrame({"a": ["b"]}), masker=Text()), "sequence of texts"),
        (lambda: cgt.explain(mood, "a", ["b"], masker=Text()), "no background"),
        (lambda: cgt.explain(mood, "a", masker=Text("bert-base")), "pass the loaded object"),
        (lambda: cgt.explain(mood, "a", masker=Text(str.split)), "where each token is"),
        (lambda: Text(3), "tokenizer must be"),
        (lambda: Text("("), "not a regular expression"),
        (lambda: Text(ids=True), "pass its tokenizer"),
    ],
)
def test_refusals(attempt, message):
    with pytest.raises((TypeError, ValueError), match=message):
        attempt()
