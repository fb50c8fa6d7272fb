"""Decide what a stamp holds: its main galaxy, the companions to subtract with it, and its defects.

Start with `fit`. Whatever could be lensed light is left alone, since a lost arc is far worse than a
galaxy that stays in the residual.
"""
