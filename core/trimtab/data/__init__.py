"""Data sets, column roles and splits."""
