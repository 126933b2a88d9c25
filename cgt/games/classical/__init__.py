"""The families of the textbook."""
