"""Fit a lens to a residual, with no starting guess.

Start with `fit`. It puts the `Observation` on a `Grid`, gets its `starts` from `search`, and has
`solver` refine the `mass` and the `blobs` of light. `lens_model` is the result, with its `evidence`.
"""
