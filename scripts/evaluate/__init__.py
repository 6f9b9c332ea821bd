"""Measures of how well documents are handled."""
