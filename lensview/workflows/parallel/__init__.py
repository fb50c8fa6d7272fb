"""Spread work over processes or a Dask cluster. Start with `workers`."""
