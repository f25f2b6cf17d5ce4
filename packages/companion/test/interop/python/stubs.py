"""The official SDK's compiled stubs, and a client that is as strict about replies as a worker."""

import grpc
from google.protobuf.unknown_fields import UnknownFieldSet
from yt.yt.flow.library.python.companion._proto_compat import ensure_proto_imports

ensure_proto_imports()

from yt.flow.library.cpp.companion.proto import companion_service_pb2 as pb  # noqa: E402
from yt.flow.library.cpp.companion.proto import companion_service_pb2_grpc as rpc  # noqa: E402

TIMEOUT_SECONDS = 60


def _has_unknown_fields(message):
    """proto2 also puts an enum value that it does not know, or a value of the wrong wire type, among these."""
    if len(UnknownFieldSet(message)) > 0:
        return True
    for field, value in message.ListFields():
        if field.message_type and any(map(_has_unknown_fields, value if field.is_repeated else [value])):
            return True
    return False


class Client:
    def __init__(self, port):
        options = [("grpc.enable_http_proxy", 0), ("grpc.max_receive_message_length", -1)]
        self._stub = rpc.CompanionServiceStub(grpc.insecure_channel(f"127.0.0.1:{port}", options))

    def call(self, method, request):
        """Raises grpc.RpcError for an error status, and ValueError for a reply that a worker would not take."""
        reply = getattr(self._stub, method)(request, timeout=TIMEOUT_SECONDS)
        check_reply(request, reply)
        return reply


def check_reply(request, reply):
    name = reply.DESCRIPTOR.name
    # Python's parser, unlike the worker's, lets a missing required field through.
    if not reply.IsInitialized():
        raise ValueError(f"{name} lacks {reply.FindInitializationErrors()}")
    if _has_unknown_fields(reply):
        raise ValueError(f"{name} has fields that the official schema does not")
    for field in ("request_id", "job_id"):
        if field in reply.DESCRIPTOR.fields_by_name and getattr(reply, field) != getattr(request, field):
            raise ValueError(f"{name} does not echo {field}")
