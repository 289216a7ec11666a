"""The blocks of signal filters."""
