"""A real transformer and a real image model beside shap: python -m benchmarks.text_and_images.

It needs torch, transformers, scikit-image and shap, and downloads two models from Hugging Face.
Add "text" or "images" to run one half.

Each input has 12 players, so that its exact values can be enumerated. The contenders then get
those same predictions from memory, each through its own public interface, and are charged for every
one that they ask for. shap's default for texts and images is its partition explainer, which aims at
Owen values for a hierarchy of the players. It is listed as what a user of shap gets for a text, but
its distance from the Shapley values is not an error of sampling.
"""

import hashlib
import sys
import time
import warnings

import numpy as np

import cgt
from benchmarks.harness import heading, row

TEXTS = (
    "The plot is thin but the acting is not bad at all",
    "I wanted to love it yet the jokes never really land well",
    "A slow and strange film that rewards anyone who stays until dawn",
)
# Half of the model's usual side, which makes enumeration four times as quick.
SIDE, GRID, PLAYERS = 112, (3, 4), 12
BUDGETS, SEEDS = (10 * PLAYERS, 40 * PLAYERS), 20


class Remembered:
    """A model of one output that predicts each input once, and counts what it is asked."""

    def __init__(self, predict):
        self.predict, self.known, self.asked = predict, {}, 0

    def __call__(self, batch):
        keys = [
            one if isinstance(one, str) else hashlib.sha1(one[:, ::14, ::14].copy()).digest()
            for one in batch
        ]
        if new := [k for k, key in enumerate(keys) if key not in self.known]:
            found = self.predict([batch[k] for k in new])
            self.known.update(zip([keys[k] for k in new], found, strict=True))
        self.asked += len(batch)
        return np.array([self.known[key] for key in keys])


def text_cases():
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForSequenceClassification.from_pretrained(name)

    @torch.no_grad()
    def log_odds(texts):
        logits = model(**tokenizer(list(map(str, texts)), padding=True, return_tensors="pt")).logits
        return (logits[:, 1] - logits[:, 0]).tolist()

    for text in TEXTS:
        yield f'"{text[:16]}…"', Remembered(log_odds), text, cgt.maskers.Text(mask="[MASK]")


def image_cases():
    import torch
    from skimage import data, transform
    from transformers import AutoModelForImageClassification

    model = AutoModelForImageClassification.from_pretrained("microsoft/resnet-50")
    pixels = transform.resize(data.chelsea()[:, 75:375], (SIDE, SIDE))
    pixels = (pixels - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    image = np.moveaxis(pixels, 2, 0)[None].astype(np.float32)
    label = int(model(torch.from_numpy(image)).logits.argmax())

    @torch.no_grad()
    def logit(images):
        return model(torch.from_numpy(np.array(images))).logits[:, label].tolist()

    yield model.config.id2label[label], Remembered(logit), image, cgt.maskers.Image(GRID)


def contenders(predict, X, masker):
    """Each maps a budget and a seed to the values."""
    import shap

    mixer, absent, present = masker.bind(X, None), np.zeros((1, PLAYERS)), np.ones((1, PLAYERS))

    def of_flags(flags):
        first = np.zeros(len(flags), dtype=int)
        return predict(mixer.mix(flags > 0.5, first, first))

    def ours(budget, seed):
        return cgt.explain(predict, X, masker=masker, budget=budget, rng=seed).values[0]

    def kernel(budget, seed):
        np.random.seed(seed)  # noqa: NPY002 (it is the generator that shap uses)
        explainer = shap.KernelExplainer(of_flags, absent)
        return explainer.shap_values(present, nsamples=budget - 2, l1_reg=False, silent=True)[0]

    def permutation(budget, seed):
        explainer = shap.PermutationExplainer(of_flags, absent, seed=seed)
        walk = 2 * PLAYERS + 1  # It makes only whole walks, and is given the last one in full.
        return explainer(present, max_evals=-(-budget // walk) * walk, silent=True).values[0]

    def partition(budget, seed):
        explainer = shap.Explainer(
            predict, shap.maskers.Text(mask_token="[MASK]", collapse_mask_token=False)
        )
        return explainer([X], max_evals=budget, silent=True).values[0]

    found = {"cgt": ours, "shap, kernel": kernel, "shap, permutation": permutation}
    return found | ({"shap, partition": partition} if isinstance(X, str) else {})


def compare(name, predict, X, masker):
    start = time.process_time()
    exact = cgt.explain(predict, X, masker=masker, budget=2**PLAYERS)
    seconds, truth = time.process_time() - start, exact.values[0]
    assert exact.exact
    assert (len(truth), len(predict.known)) == (PLAYERS, 2**PLAYERS)
    name = f"{name} (exact in {seconds:.0f} s)"
    for budget in BUDGETS:
        ours, allowed = None, budget
        for contender, solve in contenders(predict, X, masker).items():
            predict.asked = 0
            with warnings.catch_warnings(action="ignore"):
                error = np.mean([(solve(allowed, seed) - truth) ** 2 for seed in range(SEEDS)])
            if ours is None:  # The others may spend all that cgt did, with its check for noise.
                ours, allowed = error, predict.asked // SEEDS
            relative = f"{error / np.mean(truth**2):.1e}"
            row(name, budget, contender, predict.asked // SEEDS, relative, f"{error / ours:.1f}x")
            name = ""


def main(halves):
    heading("Input", "Budget", "Contender", "Predictions", "Relative MSE", "MSE over cgt's")
    for half, cases in {"text": text_cases, "images": image_cases}.items():
        for case in cases() if half in halves or not halves else ():
            compare(*case)


if __name__ == "__main__":
    main(sys.argv[1:])
