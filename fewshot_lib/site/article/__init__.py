"""The reproducibility article, which Typst sets from `book/article/` and the published records."""
