"""The theory of stratified and paired sampling, computed exactly, and a search for counterexamples.

The results are those of Varshney, Tyagi and Sinha, "Orthogonal Permutation Sampling for Shapley
Values" (JISADS), called "the OPS paper" here.
"""

from cgt.theory.antithetic import check_antithetic_covariance
from cgt.theory.counterexamples import find_counterexample
from cgt.theory.moments import RankMoments, rank_moments
from cgt.theory.variance import estimator_variance, optimal_allocation, variance_reduction

__all__ = [
    "RankMoments",
    "check_antithetic_covariance",
    "estimator_variance",
    "find_counterexample",
    "optimal_allocation",
    "rank_moments",
    "variance_reduction",
]
