"""A folder a method, with its state, its fitting and its scoring. The modules here serve several of them."""
