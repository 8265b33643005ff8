"""From an experiment to stored results."""
