"""Open stamps, and know which object each one is.

Start with `survey`. `identity` gives the ids, and `inventory` holds all of a workspace's objects.
"""
