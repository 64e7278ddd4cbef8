"""Learning from a few photos of new classes."""
