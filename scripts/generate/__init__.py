"""Generators of the Rust tables."""
