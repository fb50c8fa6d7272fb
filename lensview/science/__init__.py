"""Pure functions: arrays in, arrays or a record out."""
