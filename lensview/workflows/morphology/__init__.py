"""Group a survey's objects by shape. Start with `grouping`."""
