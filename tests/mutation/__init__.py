"""Plant small faults with Yosys's `mutate`, and see whether the tests notice."""
