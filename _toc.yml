format: jb-book
root: book/index
parts:
  - caption: Start here
    chapters:
      - file: book/guide
      - file: book/scoreboard
      - file: book/report
      - file: book/teaching
  - caption: "I. When does weighting pay?"
    chapters:
      - file: notebooks/01-added-error
      - file: notebooks/02-linear-combiners
      - file: notebooks/03-uncorrelated-members
      - file: notebooks/04-correlated-members
      - file: notebooks/05-weighting-experiment
      - file: notebooks/05a-census
      - file: notebooks/05b-limits-of-the-model
      - file: notebooks/05c-boldness
  - caption: "II. Training for diversity"
    chapters:
      - file: notebooks/06-added-error-as-regression
      - file: notebooks/07-ambiguity-and-diversity
      - file: notebooks/08-negative-correlation
      - file: notebooks/09-nc-experiments
      - file: notebooks/09a-table2-map
      - file: notebooks/09b-diversity-or-capacity
      - file: notebooks/09c-source-of-the-gain
      - file: notebooks/09d-choosing-gamma
      - file: notebooks/09e-nc-for-regression
      - file: notebooks/10-beyond-squared-error
  - caption: "III. Should I weight my ensemble?"
    chapters:
      - file: notebooks/11-estimating-the-weights
      - file: notebooks/11a-todays-ensembles
      - file: notebooks/11b-your-own-combiner
      - file: notebooks/12-your-own-ensemble
      - file: notebooks/12a-weighting-on-your-data
      - file: notebooks/12b-nc-on-your-data
  - caption: Reference
    chapters:
      - file: book/notation
      - file: book/map
      - file: book/files
      - file: book/api
      - file: book/evidence
      - file: book/store
      - file: book/checks
      - file: book/benchmarks
      - file: book/data
      - file: book/status
      - file: book/contributing
      - file: book/references
      - file: book/cite
