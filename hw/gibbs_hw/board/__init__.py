"""The core behind a UART: the packet format, the bridge's gateware, the host's link, and bitstreams."""
