"""Each result as a chart in plain values, which the screen, a file and a report all draw."""
