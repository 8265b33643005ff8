"""The `table` loader. A `Source` per format yields raw cells, and `cells` gives them types."""
