"""A tree as text, as code, and as scored rows."""
