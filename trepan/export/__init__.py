"""A tree as a report, as text, as code, as a workbook, and as scored rows."""
