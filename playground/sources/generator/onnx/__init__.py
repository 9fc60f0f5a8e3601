"""Recipes for ONNX's ops, as `tf.onnx` steps."""

from playground.sources.generator.onnx import layers, rearranging, values  # noqa: F401  (they register recipes)
from playground.sources.generator.onnx.node import FIRST_OPSETS

__all__ = ["FIRST_OPSETS"]
