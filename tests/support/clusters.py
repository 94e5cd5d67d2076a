"""Dask and Spark on loopback, without dashboards."""

import os
import sys
from contextlib import contextmanager
from unittest import mock


@contextmanager
def dask_cluster():
    from distributed import Client, LocalCluster

    # Without a dashboard, each still has an HTTP server.
    cluster = LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address=None,
        scheduler_kwargs={"dashboard": False},
    )
    with cluster, Client(cluster) as client:
        yield client


@contextmanager
def spark_session(folder, cores):
    from pyspark.sql import SparkSession

    settings = {
        "spark.master": f"local[{cores}]",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.local.dir": str(folder),
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
    }
    environment = {
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "localhost",
        "PYSPARK_PYTHON": sys.executable,
    }
    with (
        mock.patch.dict(os.environ, environment),
        SparkSession.builder.config(map=settings).getOrCreate() as session,
    ):
        yield session
