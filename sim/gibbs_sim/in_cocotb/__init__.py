"""What runs inside a cocotb simulation: a host for the core's ports, and the far end of `CocotbLink`."""
