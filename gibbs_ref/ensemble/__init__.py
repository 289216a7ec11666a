"""The paper's method in floating point, with any family of members."""
