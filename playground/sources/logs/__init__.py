"""Console logs and bare shaders, taken as they come."""

from playground.sources.logs.evidence import is_pasted
from playground.sources.logs.examination import examine

__all__ = ["examine", "is_pasted"]
