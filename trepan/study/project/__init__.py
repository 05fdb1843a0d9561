"""The .trepan file. docs/development.md describes the format, which every release must read."""
