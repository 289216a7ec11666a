"""cocotb benches. Each runs inside a simulator, through `cocotb_run`."""
