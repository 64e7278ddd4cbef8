"""The default model of a job's photos: weighed readings of the texts, and a kernel regression (docs/methods.md)."""
