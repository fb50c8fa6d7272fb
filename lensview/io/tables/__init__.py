"""Read and write tables. Start with `reading` and `writing`."""
