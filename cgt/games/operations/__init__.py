"""Families from operations research: locations and networks."""
