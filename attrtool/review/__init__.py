"""The page on which a person checks and corrects the sorting of their photos."""
