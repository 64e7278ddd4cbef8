"""The default method for imported features: a point for each class, predicted from its description."""
