"""A classifier that runs without torch and without this project. Start at `folder.py`."""
