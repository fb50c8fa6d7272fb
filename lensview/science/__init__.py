"""Pure functions: arrays in, arrays or a record out.

These conventions hold unless a docstring says otherwise. An image is indexed (y, x). A position is
(x, y) in pixels, with the first pixel's centre at (0, 0). An angle is in radians, from +x towards
+y. "σ" is the noise of one pixel of sky. Input must be finite, and so is the output.

Equation numbers are those of Joseph et al. (2014, A&A 566, A63), "the paper".
"""
