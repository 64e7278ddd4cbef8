"""Associations, attribute models, class scores and explanations."""
