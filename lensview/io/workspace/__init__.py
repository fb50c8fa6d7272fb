"""The files of a workspace. docs/formats.md describes each.

Start with `folder`; `label_store` keeps a grader's labels safe.
"""
