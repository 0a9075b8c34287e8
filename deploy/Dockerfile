# From the repository's root:  docker build -f deploy/Dockerfile -t writerid:0.1.0 .
FROM python:3.13-slim

COPY pyproject.toml README.md LICENSE requirements.lock /src/
COPY writerid_core /src/writerid_core
COPY pipelines /src/pipelines
RUN pip install --no-cache-dir --constraint /src/requirements.lock /src \
    && useradd --uid 10001 --create-home writerid
COPY deploy/dask.yaml /etc/dask/writerid.yaml

USER 10001
WORKDIR /home/writerid
CMD ["writerid", "--help"]
