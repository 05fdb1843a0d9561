"""The parts of the session. Only the session creates them."""
