"""The Amaranth blocks of the core. docs/theory.md has the diagram."""
