"""tf.js as people paste it, to a Graph and back. A script is parsed, never executed."""

from playground.sources.script.evaluator import parse
from playground.sources.script.printer import print_graph
from playground.sources.script.vary import vary_constants

__all__ = ["parse", "print_graph", "vary_constants"]
