"""Import and export. Start with `importing` and `export`."""
