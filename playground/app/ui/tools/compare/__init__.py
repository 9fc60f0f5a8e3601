"""Two configurations of the same script, side by side."""

from playground.app.ui.tools.compare.tool import Compare

__all__ = ["Compare"]
