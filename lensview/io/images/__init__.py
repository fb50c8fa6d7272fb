"""Stamps and tiles, in the many ways that people store them. docs/inputs.md describes each.

`listing` finds the objects in files and folders, and `stamps` reads one of them.
"""
