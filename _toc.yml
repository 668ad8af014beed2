# In a title, the build replaces {title} with the chapter's own number and title.
format: jb-book
root: book/index
parts:
  - caption: Start here
    chapters:
      - file: book/guide
      - file: book/report
      - file: book/scoreboard
      - file: book/teaching
        sections:
          - file: book/lab-answers
  - caption: "I. The 2002 paper: when does weighting pay?"
    chapters:
      - file: notebooks/01-added-error
      - file: notebooks/02-linear-combiners
      - file: notebooks/03-uncorrelated-members
      - file: notebooks/04-correlated-members
      - file: notebooks/05-weighting-experiment
        sections:
          - file: notebooks/05a-census
            title: "{title} (further study)"
          - file: notebooks/05b-limits-of-the-model
            title: "{title} (further study)"
          - file: notebooks/05c-boldness
            title: "{title} (further study)"
  - caption: "II. The 2007 paper: training for diversity"
    chapters:
      - file: notebooks/06-added-error-as-regression
      - file: notebooks/07-ambiguity-and-diversity
      - file: notebooks/08-negative-correlation
      - file: notebooks/09-nc-experiments
        sections:
          - file: notebooks/09a-table2-map
            title: "{title} (further study)"
          - file: notebooks/09b-diversity-or-capacity
            title: "{title} (further study)"
          - file: notebooks/09c-source-of-the-gain
            title: "{title} (further study)"
          - file: notebooks/09d-choosing-gamma
            title: "{title} (further study)"
          - file: notebooks/09e-nc-for-regression
            title: "{title} (further study)"
      - file: notebooks/10-beyond-squared-error
        title: "{title} (further study)"
  - caption: "III. Beyond the papers: should I weight my ensemble?"
    chapters:
      - file: notebooks/11-estimating-the-weights
        sections:
          - file: notebooks/11a-todays-ensembles
          - file: notebooks/11b-your-own-combiner
      - file: notebooks/12-your-own-ensemble
        sections:
          - file: notebooks/12a-weighting-on-your-data
          - file: notebooks/12b-nc-on-your-data
  - caption: Reference
    chapters:
      - file: book/glossary
      - file: book/notation
      - file: book/map
      - file: book/api
        sections:
          - file: book/files
          - file: book/commands
          - file: book/benchmarks
      - file: book/data
      - file: book/references
      - file: book/cite
  - caption: How the book is made
    chapters:
      - file: book/building
        sections:
          - file: book/store
          - file: book/status
      - file: book/checks
        sections:
          - file: book/evidence
      - file: book/contributing
