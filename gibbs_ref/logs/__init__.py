"""Cut a log, which is a table with a row for each moment's readings, into windows."""

from .log import Log, Windows
from .table import load_log

__all__ = ["Log", "Windows", "load_log"]
