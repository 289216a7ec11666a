"""The blocks of dense perceptrons."""
