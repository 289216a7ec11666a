"""The pictures and the report of `gibbs paper`."""
