"""Measure and tune a search, against known lenses or painted arcs. Start with `evaluate`."""
