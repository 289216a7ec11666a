"""Seeded fuzzers for everything that reads a file or a packet. A clear error is the only failure allowed."""
