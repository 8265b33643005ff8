"""Hooks, components, and how they are found."""
