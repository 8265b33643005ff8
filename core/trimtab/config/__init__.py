"""An experiment, as users write it."""
