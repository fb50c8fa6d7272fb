"""The steps in order, shared by the window, the command line and the Python API."""
