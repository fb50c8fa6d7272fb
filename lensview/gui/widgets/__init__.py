"""Widgets. They hold no logic about surveys or grades."""
