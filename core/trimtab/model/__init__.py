"""The final fit: save, load, predict."""
