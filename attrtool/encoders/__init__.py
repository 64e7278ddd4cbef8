"""Pretrained models of photos and of text. Modules here may import torch."""
