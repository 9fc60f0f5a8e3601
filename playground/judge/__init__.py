"""From what an engine saw to what it means."""
