"""Directory-to-directory file processing that delivers each record exactly once."""

from .errors import PipelineError, Reject
from .file import RECORD, File

__all__ = ["RECORD", "File", "PipelineError", "Reject"]
