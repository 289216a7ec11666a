"""The blocks that make Gibbs weights."""
