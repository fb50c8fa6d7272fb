"""Frozen records and plain state.

Pixel convention, everywhere in lensview: arrays are indexed ``[y, x]``, the centre of the first
pixel is (0, 0), and angles run anticlockwise from the +x axis, in radians.
"""
