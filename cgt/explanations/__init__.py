"""Explain many predictions of a model at once."""
