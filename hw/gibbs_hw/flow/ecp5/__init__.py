"""What the flow adds to Yosys and nextpnr for an ECP5."""
