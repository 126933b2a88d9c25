"""The default estimator: paired sampling by size, with cross-fitted control variates."""
