# What jobs run in under `--sdm conda`: the libraries of requirements.txt, without Snakemake itself.
# They come through pip, since conda-forge has few of them for this Python.
channels:
  - conda-forge
dependencies:
  - python=3.15
  - pip
  - pip:
      - filelock==4.7.0
      - jinja2==3.1.6
      - llvmlite==0.50.0
      - matplotlib==3.11.2
      - mnist1d==0.0.2.post1
      - netCDF4==1.7.6
      - numba==0.68.1
      - numpy==2.5.5
      - pandas==3.1.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - python-calamine==0.12.0
      - pyyaml==6.0.5
      - scikit-learn==1.10.0
      - scipy==1.18.1
      - threadpoolctl==3.8.0
      - torch==2.16.0
      - xarray==2026.12.0
