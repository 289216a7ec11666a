"""Verilator's line and toggle coverage of the whole core, with a reason for each hole."""
