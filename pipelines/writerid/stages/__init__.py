"""The only code that builds Dask graphs. Dask is imported when a cluster is first needed."""
