"""A rule turns votes and labels into weights."""
