"""How a feature is taken out of a model's input."""
