"""From records to the tables and figures of the book."""
