"""From stamps to results.

Start with `analysis`, which everything else asks about one stamp. `learn` makes the basis, and
`scoring` analyses a whole survey.
"""
