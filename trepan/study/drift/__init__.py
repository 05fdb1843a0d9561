"""A saved tree on a later table: measuring the drift, wording it, and growing a new tree."""
