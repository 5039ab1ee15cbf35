"""From a study's DataFrame to a table or a figure, by kind. Nothing here decides a verdict."""
