"""How well a score separates lenses from the rest, and fair splits for measuring that.

Start with `metrics`.
"""
