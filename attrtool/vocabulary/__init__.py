"""The choice of words that serve as attributes."""
