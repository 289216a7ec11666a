"""The paper's claims, each judged from the numbers of a run."""
