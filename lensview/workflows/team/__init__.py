"""The labels in a workspace: one grader's, everyone's, and as columns to sort and filter by.

Start with `grader` for writing, and with `reading`.
"""
