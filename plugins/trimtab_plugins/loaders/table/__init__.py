"""The `table` loader. A `Source` for each format hands over cells, and Trimtab gives them meaning."""
