"""What the host sees: the buses, the registers and the results."""
