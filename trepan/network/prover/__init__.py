"""The parts of a proof. docs/method.md says how they fit together."""
