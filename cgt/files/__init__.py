"""Read games from files as people save them."""
