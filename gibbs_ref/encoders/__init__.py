"""An encoder turns a user's values into the codes that an engine takes."""

from .encoder import Encoder, Quantiser, Standardiser

__all__ = ["Encoder", "Quantiser", "Standardiser"]
