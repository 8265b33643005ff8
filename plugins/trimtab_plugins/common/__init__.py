"""What built-ins of several kinds share."""
