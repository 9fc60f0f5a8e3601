"""Files that take a repro elsewhere."""
