"""What a GPU can do, real or emulated."""
