"""The questions that the window asks. None of them blocks the event loop."""
