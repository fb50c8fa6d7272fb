"""Describe residuals by persistent homology, and cluster them.

Start with `vectors`.
"""
