"""What is done with a model: choosing its settings, learning, merging, comparing and profiling."""
