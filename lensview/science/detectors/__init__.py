"""Find rings, arcs and sources in a residual, and sources on a survey tile.

Start with `search`, which runs every detector on one residual.
"""
