"""The fast reference's inner loops, which Numba compiles for this CPU on first use. Importing one takes a while."""
