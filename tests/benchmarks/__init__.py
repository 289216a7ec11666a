"""`make bench`: each module measures one table of docs/performance.md."""
