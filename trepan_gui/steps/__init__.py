"""The work that the window and --save share. There is no Qt here.

The core is imported inside the functions, which run on the worker: pandas and scikit-learn take
several times as long to load as the window does.
"""
