"""Find what the detector or the sky, and no galaxy, put into a stamp.

A defect gets no weight in the fit and is hidden from the detectors. Fill values are found first, in
`image/fill`, and then bad `pixels`. `lines` and bright `stars` need a fit; `scene/fit` gives the order.
"""
