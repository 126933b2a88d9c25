"""Games and explanations of a machine-learning model."""
