"""The blocks of the margin rule."""
