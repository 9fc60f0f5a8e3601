"""The Panel UI, and the worker that it runs in."""
