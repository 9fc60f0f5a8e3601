"""Seeded random scripts for every op, leaning on what breaks.

A seed must keep its script, so no random choice may be added, dropped or moved.
"""

from playground.sources.generator import layers, rearranging, values  # noqa: F401  (they register recipes)
from playground.sources.generator.cases import generate_case
from playground.sources.generator.draft import ONNX_RECIPES, RECIPES, Taste, generate

__all__ = ["ONNX_RECIPES", "RECIPES", "Taste", "generate", "generate_case"]
