name: fewshot
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12  # repo2docker sees a pin only in this form.
  - pip >=24,<27
  - hatchling >=1.27,<2
  - editables >=0.5,<1
  # The library
  - pytorch-cpu >=2.7,<3
  - numpy >=2.0.1,<3
  - scipy >=1.13,<2
  - pandas >=2.2,<4
  - scikit-learn >=1.6,<2
  - gensim >=4.4,<5
  - safetensors >=0.4,<1
  - pydantic >=2.10,<3
  - pooch >=1.8,<2
  - platformdirs >=4,<5
  - filelock >=3.15,<4
  - beautifulsoup4 >=4.13,<5
  - chardet >=7.4.3,<8
  - defusedxml >=0.7,<1
  - threadpoolctl >=3.5,<4
  - joblib >=1.4,<2
  - psutil >=6,<8
  - distributed >=2025.1,<2028
  - tqdm >=4.66,<5
  - tabulate >=0.9,<1
  - openpyxl >=3.1,<4
  - lxml >=6,<7
  # Text, word vectors and the sentence encoder
  - sentence-transformers >=5,<7
  - transformers >=4.56,<6
  - tokenizers >=0.22,<1
  - huggingface_hub >=0.34,<2
  - nltk >=3.9,<4
  - nltk_data >=2019.7,<2030
  - spacy >=3.8,<4
  - srsly >=2.5,<3
  - spacy-model-en_core_web_lg >=3.8,<4
  # The book
  - jupyter-book >=1.0.4,<2
  - pybtex >=0.25,<1
  - papermill >=2.6,<3
  - ipykernel >=6.29,<8
  - ipython >=8.18,<10
  - nbformat >=5.9,<6
  - pyyaml >=6.0.1,<7
  - matplotlib-base >=3.10,<4
  - seaborn-base >=0.13,<1
  - typst-py >=0.15,<0.16
  # The slides
  - jinja2 >=3.1,<4
  - markdown-it-py >=3,<5
  - mdit-py-plugins >=0.4,<1
  - pygments >=2.17,<3
  # The labs
  - nbgrader >=0.9.5,<1
  - sqlalchemy >=2,<2.2  # nbgrader 0.9 uses something that 2.1 deprecates.
  # Checks
  - pytest >=8,<10
  - pytest-xdist >=3.6,<4
  - hypothesis >=6.130,<7
  - uv >=0.9,<1
  - ruff >=0.9,<1
  - mypy >=1.14,<3
  # The site's scripts
  - nodejs >=24,<27
  - typescript >=5.9,<6
  - biome >=2.4,<3
  - pip:
      - import-linter>=2.6,<3
      - onnx>=1.19,<2
      - onnxruntime>=1.23,<2
      - onnxscript>=0.7.2,<1
      - py3langid>=0.4,<0.5
      - quotequail>=0.5.4,<0.6
