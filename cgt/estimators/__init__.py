"""Estimates of the Shapley value, with standard errors."""

__all__: list[str] = []
