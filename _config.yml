title: Few-shot text classification, by experiment
author: the fewshot-book contributors
copyright: "2026"
only_build_toc_files: true
execute:
  execute_notebooks: "off"  # Papermill has executed them.
  stderr_output: remove
bibtex_bibfiles:
  - book/references.bib
sphinx:
  config:
    extensions:  # Jupyter Book's own list has Thebe too, whose script fails on every page.
      - jupyter_book
      - myst_nb
      - sphinx.ext.autodoc
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_design
      - sphinx_external_toc
      - sphinx_togglebutton
      - sphinxcontrib.bibtex
    html_context: {default_mode: auto}
    autodoc_member_order: bysource
    autodoc_typehints: none
    default_role: code
    html_static_path: [book/_static]
    mathjax_path: mathjax.js  # The build fetches it.
    html_css_files: [book.css]
    html_js_files: [explorer.js, narrow.js]
    html_theme_options:
      use_download_button: true
      launch_buttons: {}
      navigation_with_keys: false
    bibtex_reference_style: author_year
    myst_heading_anchors: 3
    nb_merge_streams: true
    nb_code_prompt_show: Show code
    nb_code_prompt_hide: Hide code
