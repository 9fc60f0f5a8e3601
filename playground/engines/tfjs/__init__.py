"""A real tf.js release as an engine. Its other half is `static/frame/`."""

from playground.engines.tfjs.engine import TfjsEngine

__all__ = ["TfjsEngine"]
