"""The parts of the first screen. Each has a `view`, and a `refresh` that reads the Session."""
