"""Al-Halah and Stiefelhagen (2017): networks that predict attributes, and classes scored through them."""
