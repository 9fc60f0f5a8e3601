"""The panes beside the script. Each has a `view`, and a `refresh` that reads the Session."""
