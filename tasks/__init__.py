"""The stages of a flight: files, Dask and the store. The science is in `crackcore`."""
