"""The figures of the slides: plots of records, and sketches of ideas."""
