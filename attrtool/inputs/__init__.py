"""Readers of other people's files: class lists, tables, MATLAB files and image folders."""
