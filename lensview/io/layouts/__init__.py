"""The ways in which people store stamps. docs/inputs.md describes each."""
