format: jb-book
root: book/index
parts:
  - caption: Foundations
    chapters:
      - file: book/playground
      - file: book/episodes
      - file: book/data
      - file: book/prototypes
      - file: book/meta-learning
  - caption: The ATAML paper
    chapters:
      - file: book/network
      - file: book/ataml
      - file: book/minireuters
      - file: book/minircv1
      - file: book/ablations
      - file: book/baselines
      - file: book/attention
      - file: book/gradients
  - caption: The hybrid network
    chapters:
      - file: book/hybrid
  - caption: Findings
    chapters:
      - file: book/holds
      - file: book/readings
      - file: book/splits
      - file: book/starts
      - file: book/differences
      - file: book/tuning
  - caption: Beyond the papers
    chapters:
      - file: book/closed-form
      - file: book/modern
      - file: book/field
      - file: book/benchmark
      - file: book/own-data
      - file: book/encoders
      - file: book/prompts
      - file: book/speed
  - caption: Course
    chapters:
      - file: book/course/slides
      - file: book/course/labs
      - file: book/course/project
      - file: book/course/guide
  - caption: Reference
    chapters:
      - file: book/reference/paper-map
      - file: book/reference/errata
      - file: book/reference/glossary
      - file: book/reference/commands
      - file: book/reference/data
      - file: book/reference/classifier
      - file: book/reference/own-files
      - file: book/reference/own-method
      - file: book/reference/methods
      - file: book/reference/records
      - file: book/reference/playground
      - file: book/reference/api
      - file: book/reference/changelog
      - file: book/reference/contributing
      - file: book/cite
      - file: book/reference/bibliography
