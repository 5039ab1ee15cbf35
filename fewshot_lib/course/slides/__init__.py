"""The lectures: Markdown files in `book/slides/`, made into reveal.js decks."""
