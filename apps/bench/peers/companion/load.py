"""Sends batches of the click join to a companion, and prints as JSON how long it took and a digest of the replies.

Usage: load.py PORT BATCHES. It needs packages/companion/test/interop/python on PYTHONPATH.
"""

import hashlib
import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from random import Random

import grpc

from batches import Batch
from differences import normalized
from jobs import JOIN, guid
from stubs import TIMEOUT_SECONDS, check_reply, pb

MESSAGES = 1000
DIFFERENT_BATCHES = 20
# One job for each call in flight, since a worker sends a job one batch at a time.
JOBS = 2
NOW = 1_714_215_000
SERVICE = pb.DESCRIPTOR.services_by_name["CompanionService"].full_name


def make_request(job_id, random):
    """Half are hits, which have no row yet, and half are shows and clicks of earlier hits."""
    batch = Batch(JOIN, job_id, random)
    stored = {}
    for _ in range(MESSAGES):
        key = {"hit_id": f"hit-{random.randrange(10**7)}", "hit_time": NOW + random.randrange(3)}
        hit = {"hit_payload": f"item={random.randrange(1000)};position={random.randrange(10)}"}
        if random.random() < 0.5:
            batch.message("hit", key["hit_time"], {**key, **hit})
        else:
            action = {"action_time": key["hit_time"] + random.randrange(10), "is_click": random.random() < 0.25}
            batch.message("action", action["action_time"], {**key, **action})
            stored[key["hit_id"]] = hit
    batch.watermarks(lambda _: NOW - 10)
    batch.rows("/join-state", lambda key: stored.get(key["hit_id"]))
    return batch.request


class Job:
    def __init__(self, port, random):
        options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
        channel = grpc.insecure_channel(f"127.0.0.1:{port}", options)
        # With no serializers, bytes go out and come back untouched.
        self.call = channel.unary_unary(f"/{SERVICE}/ProcessBatch")
        job_id = guid(random)
        self.requests = [make_request(job_id, random) for _ in range(DIFFERENT_BATCHES // JOBS)]
        self.encoded = [request.SerializeToString() for request in self.requests]
        self.replies = [None] * len(self.requests)
        first = pb.TReqProcessBatch.FromString(self.encoded[0])
        first.job_info.CopyFrom(JOIN.info)
        self.call(first.SerializeToString(), timeout=TIMEOUT_SECONDS)

    def send(self, count):
        for sent in range(count):
            index = sent % len(self.encoded)
            self.replies[index] = self.call(self.encoded[index], timeout=TIMEOUT_SECONDS)

    def checked_replies(self):
        """The latest reply to each request, in the form in which equivalent replies are equal."""
        for request, encoded in zip(self.requests, self.replies):
            reply = pb.TRspProcessBatch.FromString(encoded)
            check_reply(request, reply)
            timers = sum(len(group.timers) for group in reply.data.output)
            if reply.status != pb.RS_OK or timers != MESSAGES:
                raise ValueError(f"A reply has the status {reply.status}, and {timers} timers for {MESSAGES} messages")
            yield normalized(request, reply).SerializeToString(deterministic=True)


def send(jobs, batches):
    shares = [len(range(index, batches, len(jobs))) for index in range(len(jobs))]
    with ThreadPoolExecutor(len(jobs)) as pool:
        list(pool.map(Job.send, jobs, shares))


if __name__ == "__main__":
    port, batches = map(int, sys.argv[1:])
    random = Random(1)
    jobs = [Job(port, random) for _ in range(JOBS)]
    send(jobs, DIFFERENT_BATCHES)
    began, cpu_before = time.perf_counter(), time.process_time()
    send(jobs, batches)
    seconds, cpu_seconds = time.perf_counter() - began, time.process_time() - cpu_before
    digest = hashlib.sha256(b"".join(reply for job in jobs for reply in job.checked_replies())).hexdigest()[:16]
    print(json.dumps({"seconds": seconds, "cpuSeconds": cpu_seconds, "digest": digest}))
