"""What helps a user to judge a model: its description, its confusion matrix, and advice."""
