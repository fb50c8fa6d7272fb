"""Simulated galaxies and lenses. Lengths are in pixels unless a name says otherwise."""
