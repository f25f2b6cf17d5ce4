"""Serves a pipeline with the official SDK's service, on the port in YT_FLOW_COMPANION_CONFIG.

The SDK also wants YT_FLOW_MODE=Worker.
"""

import os
from concurrent.futures import ThreadPoolExecutor

import grpc
from yt import yson
from yt.yt.flow.library.python.companion.job import JobContext
from yt.yt.flow.library.python.companion.server import CompanionServiceServicer

from stubs import rpc


def serve(pipeline):
    """Takes the place of Pipeline.run, which can only listen on every interface. It uses as many threads."""
    port = yson.loads(os.environb[b"YT_FLOW_COMPANION_CONFIG"])["port"]
    server = grpc.server(ThreadPoolExecutor(10), options=[("grpc.max_receive_message_length", -1)])
    rpc.add_CompanionServiceServicer_to_server(CompanionServiceServicer(pipeline.context, JobContext()), server)
    server.add_insecure_port(f"127.0.0.1:{port}")
    server.start()
    server.wait_for_termination()
