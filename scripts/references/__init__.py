"""The reference libraries. A library's module has `cases()`, and `train()` if it makes model files."""
