"""Learning from unlabelled photos as a whole, on top of whatever evidence each has alone."""
