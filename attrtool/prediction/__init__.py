"""Using a model: its classifier, its inputs, and its answers with their reasons."""
