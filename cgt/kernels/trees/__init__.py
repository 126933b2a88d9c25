"""Kernels for sums of decision trees.

A *condition* is the test at a split, and is about one player. Its *decisions* are a row of 64-bit
words, with a bit for each row of data that goes left. A row *fails* a player at a node if it leaves
the path to that node at one of that player's conditions.

Indices in inner loops are unsigned, which spares numba the test for a negative one.
"""
