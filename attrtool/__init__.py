"""Recognise image classes from a written description, with no or few example photos, and say why."""

__version__ = "0.2.0"
