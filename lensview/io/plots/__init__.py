"""Figures and contact sheets, drawn with matplotlib and no screen."""
