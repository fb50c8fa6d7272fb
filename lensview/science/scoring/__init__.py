"""From a residual, and what the detectors found in it, to a score.

Start with `evidence`, which is what the `network` is shown. `stack` and `colour` add the other bands.
`adaptation` fits the score to a survey, and `reranking` to a grader.
"""
