"""The parts of a proof. docs/proof-methods.md says how they fit together."""
