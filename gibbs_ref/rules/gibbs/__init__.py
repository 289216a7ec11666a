"""The paper's rule: count each perceptron's votes in one pass, and weigh it by its loss."""
