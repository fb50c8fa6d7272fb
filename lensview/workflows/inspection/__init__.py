"""What the user is doing in the window, with no Qt.

Start with `inspection`. Its helpers each hold one kind of state, and announce changes through `events`.
"""
