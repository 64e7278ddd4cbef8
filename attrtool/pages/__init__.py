"""What the review page and the report share: their look, their scripts, and how they show photos and classes."""
