"""Voting games, and the methods that find their power indices without enumeration."""
