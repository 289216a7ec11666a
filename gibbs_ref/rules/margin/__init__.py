"""The margin rule: in several passes, correct the counters on the samples that are hard."""
