"""Random cores under random use, with the hardware held equal to the plain and the fast reference."""
