"""Estimates of the Shapley value, with standard errors."""
