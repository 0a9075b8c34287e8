"""Index on a SLURM cluster, through dask-jobqueue. Run it where `sbatch` works:

    python deploy/slurm.py /archive/scans --store /archive/store --jobs 10 --queue normal

Other users share the network, so the scheduler and workers speak TLS, with keys made for this run
and kept in the current folder, which the nodes must see.
"""

import argparse
import sys
from pathlib import Path

import dask
import yaml
from dask_jobqueue import SLURMCluster
from distributed import Client

import writerid


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+")
    parser.add_argument("--store", required=True)
    parser.add_argument("--jobs", type=int, default=4)
    parser.add_argument("--cores", type=int, default=8, help="for each job")
    parser.add_argument("--queue")
    parser.add_argument("--walltime", default="04:00:00")
    options = parser.parse_args()

    config = Path(__file__).resolve().with_name("dask.yaml")
    dask.config.update(dask.config.config, yaml.safe_load(config.read_text()))
    with (
        SLURMCluster(
            queue=options.queue,
            walltime=options.walltime,
            cores=options.cores,
            processes=options.cores,
            memory=f"{3 * options.cores}GiB",
            security=True,
            shared_temp_directory=str(Path.cwd()),
            scheduler_options={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            worker_extra_args=["--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
        ) as cluster,
        Client(cluster),
    ):
        cluster.scale(jobs=options.jobs)
        result = writerid.open(options.store).index(options.sources)
    print(f"{result.added} added, {result.updated} updated, {result.failed} failed")
    sys.exit(3 if result.failed else 0)


if __name__ == "__main__":
    main()
