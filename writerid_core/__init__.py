"""Arrays in, arrays out: no Dask, no files, no URLs, no printing."""
