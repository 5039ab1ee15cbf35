"""One file for each question: the runs that it needs, and their answer as a DataFrame. Nothing here draws."""
