"""Benches of the whole core, through its AXI ports."""
