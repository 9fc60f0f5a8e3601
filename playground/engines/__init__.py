"""Engines run a Graph on WebGL and say what they saw. They judge nothing."""
