"""Games, players, numbers and rounding: what every other layer shares."""
