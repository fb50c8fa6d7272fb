"""From what the detectors found to a score.

Start with `features`. `network` is the built-in scorer, which `adaptation` fits to a survey and
`reranking` to a grader.
"""
