"""What each method finds, as frozen plain values that need neither NumPy nor pandas.

Scores and shares run from 0 to 1, and every `error` is half the width of a 95% interval.
"""
