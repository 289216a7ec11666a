"""The cocotb benches of single blocks and of whole cores, and what they share."""
