# environment.yaml with the CUDA build of PyTorch. Jobs that train on a GPU run in it.
channels:
  - conda-forge
dependencies:
  - python=3.11.17
  - filelock=4.2.0
  - jinja2=3.1.6
  - llvmlite=0.50.0
  - matplotlib-base=3.11.2
  - netcdf4=1.7.4
  - numba=0.68.0
  - numpy=2.4.6
  - pandas=3.0.6
  - pyarrow=25.0.0
  - pydantic=2.14.1
  - python-calamine=0.6.1
  - pytorch=2.13.0=cuda*
  - pyyaml=6.0.3
  - scikit-learn=1.9.1
  - scipy=1.17.1
  - threadpoolctl=3.7.0
  - xarray=2026.9.0
  - pip
  - pip: [mnist1d==0.0.2.post1]  # not on conda-forge
