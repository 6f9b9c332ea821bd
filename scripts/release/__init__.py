"""Records what a release answers."""
