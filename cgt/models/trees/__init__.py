"""Exact values of a sum of decision trees, whichever library grew them."""
