"""Looks inside a step by running its recorded Plan again: raw texels, and a shader's variables."""
