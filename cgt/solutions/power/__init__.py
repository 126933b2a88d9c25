"""Power indices of simple games."""
