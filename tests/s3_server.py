"""An S3 server on loopback."""

import os
from contextlib import contextmanager
from unittest import mock

from moto.server import ThreadedMotoServer
from pyarrow.fs import FileSystem


@contextmanager
def s3_bucket():
    """Yields a function that gives the URI of a path in an empty bucket."""
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    port = server.get_host_and_port()[1]
    query = f"endpoint_override=127.0.0.1:{port}&scheme=http&region=us-east-1"
    try:
        with mock.patch.dict(os.environ, AWS_ACCESS_KEY_ID="test", AWS_SECRET_ACCESS_KEY="test"):
            filesystem, bucket = FileSystem.from_uri(f"s3://bucket?{query}&allow_bucket_creation=true")
            filesystem.create_dir(bucket)
            filesystem.delete_dir_contents(bucket)  # moto keeps its objects for as long as this process lives.
            yield lambda path: f"s3://bucket/{path}?{query}"
    finally:
        server.stop()
