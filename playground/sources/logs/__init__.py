"""Console logs and bare shaders, taken as they come."""

from playground.sources.logs.examination import examine
from playground.sources.logs.symptoms import is_pasted

__all__ = ["examine", "is_pasted"]
