"""Comparisons with the reference libraries."""
