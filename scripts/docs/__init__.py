"""The manual's examples and its chart."""
