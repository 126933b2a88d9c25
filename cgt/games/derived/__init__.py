"""Games that are made from another game."""
