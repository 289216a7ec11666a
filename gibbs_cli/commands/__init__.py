"""A module for each command. It has `HELP`, `add_options(parser)` and `run(options)`.

`gibbs --help` imports them all, so each imports the rest of the project inside `run`.
"""
