name: linfuse
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - bokeh>=3.6,<4
  - ipykernel
  - joblib
  - jupyterlab
  - matplotlib-base
  - numba
  - numpy
  - pandas
  - pip
  - scikit-learn>=1.7
  - scipy
  - sympy
  - tqdm
  - pip:
      - -e .[book]
