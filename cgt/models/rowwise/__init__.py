"""Explain a black box one background row at a time.

A row's game is the mean of one game for each background row, which we call a *duel*. In a duel,
a feature on which the two rows agree is null, so many are small enough to enumerate. The others
each get coalitions of their own, so that their errors average out.
"""
