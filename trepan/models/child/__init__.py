"""The code of the process that a model runs in.

It may run under the user's own Python, so it keeps to Python 3.8, never imports `trepan`, and
needs only numpy, pandas and the model's own library.
"""
