"""Surrogates for ``method="learned"``, and the interface for writing your own.

A surrogate is a function ``f(training, rng)`` that returns `ProductTerms`, or None if it has
nothing to offer. It only proposes features. The estimator fits their coefficients, beside a
linear model, and stays unbiased whatever they are.
"""

from cgt.surrogates.conjunctions import conjunctions
from cgt.surrogates.interface import ProductTerms, Training
from cgt.surrogates.kernel import gaussian_process
from cgt.surrogates.link import single_index
from cgt.surrogates.neural import network

__all__ = [
    "ProductTerms",
    "Training",
    "conjunctions",
    "gaussian_process",
    "network",
    "single_index",
]
