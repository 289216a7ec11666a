"""The engines that run on the host, and what every engine checks."""
