"""An S3 server on loopback. Import the fixtures `s3_server` and `bucket` to use it."""

import os
import re
import subprocess
import sys
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import pytest

from .pipelines import eventually

# Clients must find nothing of this machine's, and look for nothing elsewhere.
_ENVIRONMENT = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ACCESS_KEY_ID": "dummy",
    "AWS_SECRET_ACCESS_KEY": "dummy",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "NO_PROXY": "127.0.0.1",
    "no_proxy": "127.0.0.1",
}


@contextmanager
def running_s3():
    """The server's endpoint. Within the block, the environment leads every client to it."""
    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", "0"]
    with (
        mock.patch.dict(os.environ, _ENVIRONMENT),
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(command, stdout=log, stderr=log) as server,
    ):

        def endpoint():
            text = Path(log.name).read_text()
            assert server.poll() is None, text
            return re.search(r"Running on (http://127\.0\.0\.1:\d+)\s", text)

        try:
            os.environ["AWS_ENDPOINT_URL"] = address = eventually(endpoint)[1]
            yield address
        finally:
            server.kill()


class Bucket:
    """A new one. `options` are for fsspec; the methods go through boto3."""

    def __init__(self, endpoint):
        import boto3

        self.name = uuid.uuid4().hex
        self.url = f"s3://{self.name}"
        self.options = {"endpoint_url": endpoint, "key": "dummy", "secret": "dummy"}
        self.client = boto3.client("s3", endpoint_url=endpoint)
        self.client.create_bucket(Bucket=self.name)

    def keys(self, prefix=""):
        listing = self.client.list_objects_v2(Bucket=self.name, Prefix=prefix)
        return [item["Key"] for item in listing.get("Contents", [])]

    def get(self, key):
        return self.client.get_object(Bucket=self.name, Key=key)["Body"].read()

    def put(self, key, data):
        self.client.put_object(Bucket=self.name, Key=key, Body=data)

    def delete(self, key):
        self.client.delete_object(Bucket=self.name, Key=key)

    def as_output(self, prefix):
        """The lines of a pipeline's [output]."""
        options = ", ".join(f'{k} = "{v}"' for k, v in self.options.items())
        return f'directory = "{self.url}/{prefix}"\nstorage_options = {{ {options} }}\n'


@pytest.fixture(scope="module")
def s3_server():
    with running_s3() as endpoint:
        yield endpoint


@pytest.fixture
def bucket(s3_server):
    return Bucket(s3_server)
