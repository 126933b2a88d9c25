"""Replications of the two papers that cgt implements, run by ``cgt replicate``."""
