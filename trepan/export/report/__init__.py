"""The report: its content as plain blocks, and those blocks as one HTML file."""
