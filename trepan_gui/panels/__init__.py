"""The parts around the centre of the window. Each talks to the session alone."""
