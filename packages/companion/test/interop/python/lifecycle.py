"""Drives a job of wait-click-join through its whole life, and prints as JSON what each step was answered.

Usage: lifecycle.py PORT
"""

import json
import sys
from random import Random

import grpc
from yt import yson

from batches import Batch
from jobs import JOIN, guid
from rows import binary
from stubs import Client, pb

T = 1_700_000_000
JOBS = {"healed": {"first": 2**64 - 1, "second": 0}, "put": {"first": 0x300000004, "second": 0x100000002}}


def status_of(reply):
    return reply.DESCRIPTOR.fields_by_name["status"].enum_type.values_by_number[reply.status].name


class Worker:
    """Keeps the join's state between batches, as a worker does."""

    def __init__(self, port):
        self.client = Client(port)
        self.random = Random(1)
        self.table = {}

    def call(self, method, **fields):
        return self.client.call(method, getattr(pb, f"TReq{method}")(request_id=guid(self.random), **fields))

    def info(self):
        reply = self.client.call("CompanionInfo", pb.TReqCompanionInfo())
        payload = yson.loads(reply.payload)
        ids = {name: each["computation_id"] for name, each in payload["computations"].items()}
        return {"status": status_of(reply), "computations": ids, "pid": payload["pid"]}

    def put(self, name, job):
        return status_of(self.call("PutJob", job_id=JOBS[name], computation_id="join", job_info=job.info))

    def remove(self, name):
        return status_of(self.call("RemoveJob", job_id=JOBS[name]))

    def list(self):
        reply = self.call("ListJobs")
        names = {(each["first"], each["second"]): name for name, each in JOBS.items()}
        listed = sorted(names[each.first, each.second] for each in reply.job_ids)
        return {"status": status_of(reply), "jobs": listed, "pid": reply.process_id}

    def process(self, name, messages=(), timers=(), watermark=0, with_info=False):
        batch = Batch(JOIN, JOBS[name], self.random)
        for stream_id, time, values in messages:
            batch.message(stream_id, time, values)
        for hit_id in timers:
            batch.timer("timer", T, {"hit_id": hit_id, "hit_time": T}, trigger=T + 10)
        batch.watermarks(lambda _: watermark)
        batch.rows("/join-state", lambda key: self.table.get(key["hit_id"].decode()))
        if with_info:
            batch.request.job_info.CopyFrom(JOIN.info)
        reply = self.client.call("ProcessBatch", batch.request)
        if reply.status != pb.RS_OK:
            return status_of(reply)
        return self._commit(batch, reply.data)

    def _commit(self, batch, data):
        request = batch.request
        keys = {each.message.message_id.encode(): each.key for each in request.messages}
        keys.update({each.message_id.encode(): each.key for each in request.timers})
        streams = {number: name for name, number in batch.stream_numbers.items()}
        timers, outputs = [], []
        for group in data.output:
            [parent] = group.parent_ids
            hit_id = batch.keys[keys[parent]]["hit_id"]
            timers += [[hit_id, timer.trigger_timestamp, timer.event_timestamp] for timer in group.timers]
            outputs += [JOIN.outputs[streams[each.stream_spec_id]].decode(each.payload) for each in group.messages]
        for state in data.external_states:
            for item in state.stateItems:
                hit_id = batch.keys[item.key]["hit_id"].decode()
                if item.reset:
                    self.table.pop(hit_id, None)
                else:
                    self.table[hit_id] = JOIN.external[state.name].decode(item.state)
        return {"timers": timers, "outputs": outputs, "table": dict(self.table)}

    def init_unknown_resource(self):
        argument = {
            "spec": {
                "resource_class_name": "NYT::NFlow::NCompanion::TCompanionResource",
                "parameters": {"companion_resource_class": "NoSuchClass"},
            },
            "dynamic_spec": {"parameters": {}},
            "incarnation_id": "1-2-3-4",
            "incarnation_generation": yson.YsonUint64(1),
            "configuration_generation": yson.YsonUint64(1),
            "dependencies": [],
        }
        reply = self.call("ResourceExecute", resource_id="model", command=pb.RC_INIT, argument=binary(argument))
        return {"status": status_of(reply), "code": reply.error.code, "message": reply.error.message}

    def jfr(self):
        try:
            reply = self.client.call("GetJfr", pb.TReqGetJfr())
        except grpc.RpcError as error:
            return {"grpcStatus": error.code().name}
        return {"status": status_of(reply), "message": reply.error_message}


def hit(hit_id, payload):
    return "hit", T, {"hit_id": hit_id, "hit_time": T, "hit_payload": payload.encode()}


def action(hit_id, after, is_click):
    return "action", T + after, {"hit_id": hit_id, "hit_time": T, "action_time": T + after, "is_click": is_click}


def live(worker):
    yield "info", worker.info()
    yield "no jobs", worker.list()
    yield "unknown job", worker.process("healed", [hit(b"a", "échecs")])
    yield "healing", worker.process("healed", [hit(b"a", "échecs")], with_info=True)
    yield "healed job", worker.process("healed", [action(b"a", 1, False)])
    yield "put", worker.put("put", JOIN)
    yield "both jobs", worker.list()
    late = hit(b"late", "lost")
    yield "messages", worker.process("put", [action(b"a", 4, True), action(b"b", 2, False), late], watermark=T + 1)
    yield "timers", worker.process("put", timers=[b"a", b"b"], watermark=T + 10)
    yield "put again", worker.put("put", JOIN.with_parameters(wait_for_actions="60s"))
    yield "new spec", worker.process("put", [action(b"c", 30, False)])
    yield "remove", worker.remove("put")
    yield "remove again", worker.remove("put")
    yield "removed job", worker.process("put", [hit(b"d", "lost")])
    yield "one job", worker.list()
    yield "unknown resource", worker.init_unknown_resource()
    yield "jfr", worker.jfr()


if __name__ == "__main__":
    print(json.dumps(dict(live(Worker(int(sys.argv[1])))), default=bytes.decode))
