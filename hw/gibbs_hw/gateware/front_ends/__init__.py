"""From a frame to its rows of votes."""
