"""What stages hand to each other: a dataclass a kind, stored as HDF5 or JSON (docs/formats.md)."""
