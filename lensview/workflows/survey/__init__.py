"""Open stamps, and know which object each one is.

Start with `survey`. The `registry` owns the objects' identity, with the help of `inputs`, `naming`
and `pairing`.
"""
