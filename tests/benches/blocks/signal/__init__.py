"""The benches of the signal front end's blocks."""
