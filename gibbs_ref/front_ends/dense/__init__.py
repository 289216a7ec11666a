"""Perceptrons that each see every feature."""
