"""Gravitational lensing: the deflection of light by a galaxy."""
