"""Labels, the events that record them, and what a team makes of them.

Start with `grades`; `consensus` turns a team's labels into verdicts.
"""
