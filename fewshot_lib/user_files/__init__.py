"""A user's own tables: CSV, xlsx and JSON Lines. Nothing here imports torch.

Start at `rows` to read any table, at `labels` to read examples, and at `writing` to write a table.
"""
