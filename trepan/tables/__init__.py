"""Reading tables, and what kind each column is."""
