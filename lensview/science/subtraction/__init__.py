"""Learn a PCA basis, and subtract galaxies with it.

Start with `robust`, the default recipe. `basis` learns, `published` is the paper's recipe, and `bands`
carries a fit over to the other bands.
"""
