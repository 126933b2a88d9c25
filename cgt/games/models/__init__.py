"""Games whose players are the features of a model, or its training data."""
