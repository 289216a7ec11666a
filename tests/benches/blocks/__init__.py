"""Benches of single blocks, which all run on the design of `side_by_side`."""
