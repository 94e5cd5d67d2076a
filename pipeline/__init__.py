"""Directory-to-directory file processing that delivers each record exactly once."""

from .columns import RECORD
from .errors import PipelineError, Reject
from .file import File

__all__ = ["RECORD", "File", "PipelineError", "Reject"]
