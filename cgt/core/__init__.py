"""Games, players, numbers and results: what every other layer shares."""
