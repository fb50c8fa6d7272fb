"""The window. `window` lays out the `parts`, which are made of `widgets` and fed by `actions`."""
