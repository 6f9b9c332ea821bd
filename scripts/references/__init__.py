"""The reference libraries. Each module has `cases()`, and `train()` if it makes model files."""
