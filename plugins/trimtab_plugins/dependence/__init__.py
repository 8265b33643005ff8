"""Built-in dependence."""
