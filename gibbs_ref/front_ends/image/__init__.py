"""Convolutional perceptrons: each looks for one small pattern in one part of an image."""
