"""Evaluate a game on many workers, and keep its worths on disk as they arrive."""
