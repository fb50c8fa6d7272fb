"""The parts of the window. Each listens to the `Inspection` and calls its verbs; none knows another."""
