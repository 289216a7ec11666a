"""Random filters that slide along windows of sensor readings."""
