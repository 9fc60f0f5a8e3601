"""The frozen data that every other package passes around."""
