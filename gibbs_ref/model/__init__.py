"""A model, and its file."""

from .model import Model

__all__ = ["Model"]
