"""Sharmanska, Quadrianto and Lampert (2012): attributes augmented by an autoencoder, for few shots."""
