"""Console logs and bare shaders, taken as they come."""

from playground.pasted.examination import examine
from playground.pasted.symptoms import is_pasted

__all__ = ["examine", "is_pasted"]
