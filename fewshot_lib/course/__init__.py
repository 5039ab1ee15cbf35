"""The course: its slides, its labs and their variants, and the ranking of the final project."""
