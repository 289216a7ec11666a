"""Blocks that know nothing of the classifier."""
