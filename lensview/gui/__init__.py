"""Widgets that emit what the user did and draw what they are given, and their controllers."""
