"""torch and transformers, with small models that need no download."""

import numpy as np
import pandas as pd
import pytest

import cgt
from cgt.maskers import Image, Text
from tests.models.brute_force import indices_of, worths_on

torch = pytest.importorskip("torch")
nn = torch.nn
ROWS = np.random.default_rng(0).integers(0, 4, (7, 3))


def network():
    torch.manual_seed(0)
    return nn.Sequential(
        nn.Linear(3, 9), nn.BatchNorm1d(9), nn.Dropout(), nn.Tanh(), nn.Linear(9, 1)
    )


def by_definition(function, dtype):
    worths = worths_on(
        lambda r: function(torch.tensor(r, dtype=dtype)).detach(), ROWS[:1], ROWS[1:]
    )
    return np.diag(indices_of(worths[:, 0]))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize(
    "kind",
    [
        np.array,
        np.float64,
        pd.DataFrame,
        torch.tensor,
        lambda r: torch.tensor(1.0 * r).requires_grad_(),
    ],
)
def test_a_module_is_explained_in_eval_mode_and_left_as_it_was(kind, dtype):
    module, rows = network().to(dtype), kind(ROWS)
    module[3].eval()
    found = cgt.Explainer(module, rows[1:])(rows[:1])
    assert [part.training for part in module.modules()] == [True] * 4 + [False, True]
    assert not module[1].running_mean.any()
    assert found.exact
    np.testing.assert_allclose(found.values[0], by_definition(module.eval(), dtype), atol=1e-6)


def test_modes_are_restored_after_an_error():
    module = network()
    with pytest.raises(RuntimeError):
        cgt.explain(module, np.ones(5), np.zeros(5))
    assert all(part.training for part in module.modules())


def test_ids_stay_whole():
    module = nn.Sequential(nn.Embedding(4, 2), nn.Flatten(), nn.Linear(6, 1), nn.Tanh())
    found = cgt.shapley(cgt.MaskedGame(module, torch.tensor(ROWS[0]), torch.tensor(ROWS[1:])))
    np.testing.assert_allclose(found.values, by_definition(module, torch.int64), atol=1e-6)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_function_of_tensors_gets_tensors(dtype):
    def product(rows):
        assert (rows.dtype, torch.is_grad_enabled()) == (dtype, False)
        return rows.prod(dim=1)

    rows = torch.tensor(ROWS, dtype=dtype)
    found = cgt.explain(product, rows[:1], rows[1:], groups=torch.arange(3))
    np.testing.assert_allclose(found.values[0], by_definition(lambda r: r.prod(1), torch.float64))


def test_a_convolution_on_images():
    module = nn.Sequential(nn.Conv2d(3, 2, 4, stride=4), nn.Flatten(), nn.Linear(8, 2))
    images = torch.rand(2, 3, 8, 8, requires_grad=True)
    module(images)[:, 1].sum().backward()
    wanted = (images * images.grad).detach().reshape(2, 3, 2, 4, 2, 4).sum((1, 3, 5))
    found = cgt.explain(module, images, masker=Image(2), output=1)
    np.testing.assert_allclose(found.values, wanted.reshape(2, 4), atol=1e-6)


@pytest.fixture
def bert():
    transformers = pytest.importorskip("transformers")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "un", "##fair", "fair", "play"]
    tokenizer = transformers.BertTokenizer({word: k for k, word in enumerate(words)})
    sizes = {"hidden_size": 8, "num_attention_heads": 2, "num_hidden_layers": 1}
    config = transformers.BertConfig(
        vocab_size=9, initializer_range=0.5, id2label={0: "no", 1: "yes"}, **sizes
    )
    torch.manual_seed(0)
    model = transformers.BertForSequenceClassification(config).eval()
    return (
        model,
        tokenizer,
        transformers.pipeline("text-classification", model, tokenizer=tokenizer),
    )


@pytest.mark.parametrize("mask", [None, ""])
def test_a_transformer_gets_ids(bert, mask):
    model, tokenizer, _ = bert
    texts = ["Unfair [SEP] zzz", "play"]
    found = cgt.explain(model, texts, masker=Text(tokenizer, mask=mask), output="yes")
    assert found.row(0).players == ("Un", "fair", "zzz")
    worths = []
    for s in range(8):
        a, b, c = ([k] if s >> i & 1 else [4] * (mask is None) for i, k in enumerate([5, 6, 1]))
        worths.append(model(torch.tensor([[2, *a, *b, 3, *c, 3]])).logits[0, 1].item())
    np.testing.assert_allclose(found.values[0], np.diag(indices_of(worths)), atol=1e-5)
    whole = model(**tokenizer(texts, padding=True, return_tensors="pt")).logits[:, 1].detach()
    np.testing.assert_allclose(found.baseline + found.values.sum(axis=1), whole, atol=1e-5)


def test_a_pipeline_is_a_model(bert):
    _, tokenizer, pipeline = bert

    def chances(texts):
        return [o["score"] if o["label"] == "yes" else 1 - o["score"] for o in pipeline(texts)]

    texts, masker = ["unfair play play", "fair"], Text(tokenizer)
    found = cgt.explain(pipeline, texts, masker=masker)
    assert found.scale == "probability"
    wanted = cgt.explain(chances, texts, masker=masker)
    np.testing.assert_allclose(found.values, wanted.values, atol=1e-5)
    assert cgt.explain(pipeline, texts, masker=Text(), output="all").outputs == ("no", "yes")


def test_the_bytes_of_a_character_are_one_player():
    tokenizers = pytest.importorskip("tokenizers")
    tokenizer = tokenizers.ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(["so so"] * 3, special_tokens=["<s>"], show_progress=False)
    assert Text(tokenizer).bind("so 🙂<s> so", None).table().tolist() == [["so", "🙂", "so"]]
