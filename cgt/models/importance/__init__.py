"""Games whose worth is a model's score: global importance, and the value of data."""
