"""Simulated galaxies and lenses, as untidy as real ones. Start with `survey`.

Lengths are in pixels unless a name says otherwise. The ranges of the random draws are chosen to be
wider than the sky's, and are not fitted to any survey.
"""
