"""The blocks of convolutional perceptrons."""
