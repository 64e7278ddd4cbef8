"""Backbones, networks and the training loop. Modules here may import torch."""
