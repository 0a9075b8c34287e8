# For the scheduler and the workers: put it in /etc/dask, or name it in DASK_CONFIG.
distributed:
  scheduler:
    # writerid finds the page that kills a worker by itself, so one retry is enough.
    allowed-failures: 1
  worker:
    profile:
      # Sampling other threads' stacks can deadlock Python 3.11.
      enabled: false
    memory:
      # A worker that pauses on memory which Dask cannot spill never resumes. Let it restart.
      pause: false
