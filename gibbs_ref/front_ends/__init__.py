"""A front end turns a sample into votes."""
