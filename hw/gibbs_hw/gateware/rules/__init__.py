"""From the tallies to the weights."""
