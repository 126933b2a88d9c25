"""Exact solutions: free functions from a game to a result."""
