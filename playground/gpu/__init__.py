"""Contexts, the wire format, and what a GPU can do, real or emulated."""
