"""The `table` loader. A `Source` for each format hands over cells, and no more."""
