"""Seeded ProcessBatch requests. None depends on a reply, so they can be made beforehand and sent to any companion."""

import math
from random import Random

from yt import yson

import jobs
from batches import Batch

NOW = 1_700_000_000
LATEST_TIME = 4_102_434_000

TEXTS = [b"", b"plain", b"a\x00b", b'"\\;=']
TEXTS += [text.encode() for text in ("échecs", "привет", "\ufeff🙂", "\ufffd")]
NOT_UTF8 = [b"\xff\xfe", b"caf\xe9", b"\xed\xa0\x80", b"\xf0\x9f\x99", b"\xc0\xaf"]

EDGES = {
    "string": [*TEXTS, *NOT_UTF8, b"long " * 60],
    "utf8": TEXTS,
    "int64": [0, 1, -1, 63, -65, 2**31, 2**53 - 1, 2**53 + 1, -(2**53) - 1, 2**63 - 1, -(2**63)],
    "uint64": [0, 1, 127, 128, 2**32, 2**53 - 1, 2**53 + 1, 2**63, 2**64 - 1],
    "int8": [-128, 0, 127],
    "double": [0.0, -0.0, 0.1, 3.0, 5e-324, 1.7976931348623157e308, math.inf, -math.inf, math.nan],
    "float": [0.5, -0.0, 0.10000000149011612],
    "boolean": [False, True],
    "date": [0, 49_672],
    "timestamp": [0, 4_291_747_199_999_999],
    "interval": [-4_291_747_199_999_999, 1],
    "json": [b'{"a": [1, 2.50]}', b"null"],
    "uuid": [bytes(range(240, 256)), bytes(16)],
    "any": [b"{b=1; a=2u}", b"<x=%true>[1.5;#]", b'"\\xff"', b"{\x01\x02a=\x02\x02;}"],
    "list": [b"[]", b"[1; -2]", b"[\x02\x02;\x02\x03;]"],
}


class Draw(Random):
    def chance(self, probability):
        return self.random() < probability

    def value(self, kind, nulls=0.15):
        if self.chance(nulls):
            return None
        if kind in ("int64", "uint64") and self.chance(0.3):
            return self.getrandbits(64) - (2**63 if kind == "int64" else 0)
        return self.choice(EDGES[kind])

    def row(self, schema, **given):
        return {name: given[name] if name in given else self.value(kind) for name, kind in schema.types.items()}

    def time(self):
        return NOW + self.randrange(100)

    def few(self, size, make):
        """Fewer keys than inputs, so that inputs see each other's writes."""
        return [make() for _ in range(1 + size // 3)]


def _join(batch, draw, size):
    job = batch.job
    wait = int(job.spec["parameters"]["wait_for_actions"].removesuffix("s"))
    start = draw.choice([NOW, NOW, 5, 2**31 - 3, LATEST_TIME - 2 * wait - 20])

    def near(time):
        return time + draw.randrange(wait + 2)

    def hit():
        hit_id = draw.value("string", nulls=0) + b"%d" % draw.randrange(size)
        return {"hit_id": hit_id, "hit_time": start + draw.randrange(5)}

    def stored(key):
        times = {name: draw.choice([None, 0, *[near(key["hit_time"])] * 3]) for name in ("show_time", "click_time")}
        return draw.row(job.external["/join-state"], **times) if draw.chance(0.65) else None

    hits = draw.few(size, hit)
    for key in draw.choices(hits, k=size):
        time = near(key["hit_time"])
        if draw.chance(0.25):
            batch.timer("timer", key["hit_time"], key, trigger=key["hit_time"] + wait)
        elif draw.chance(0.4):
            batch.message("hit", key["hit_time"], draw.row(job.inputs["hit"], **key))
        else:
            batch.message("action", time, draw.row(job.inputs["action"], **key, action_time=time))
    batch.watermarks(lambda _: draw.choice([0, start + 2, start + 4, start + 6]))
    batch.rows("/join-state", stored)


def _words(batch, draw, size):
    def stored(key):
        state = {"word": key["word"], "count": draw.choice([1, 63, 2**31 - 1, 2**53 - 1 - size])}
        # Python stores text, and Weir binary, so each reads what the other would leave.
        return yson.dumps(state, yson_format=draw.choice(["text", "binary"])) if draw.chance(0.6) else None

    for word in draw.choices(draw.few(size, lambda: draw.value("string")), k=size):
        batch.message("words", draw.time(), draw.row(batch.job.inputs["words"], word=word))
    batch.watermarks(lambda _: NOW)
    batch.internal("word-state", stored)


def _events(batch, draw, size):
    for key in draw.choices(draw.few(size, lambda: draw.value("uint64")), k=size):
        batch.message("event", draw.time(), draw.row(batch.job.inputs["event"], key=key))
    batch.watermarks(lambda _: NOW)
    batch.rows("/reference", lambda _: draw.row(batch.job.joined["/reference"]) if draw.chance(0.7) else None)


def _readings(batch, draw, size):
    streams = draw.choices(list(batch.job.inputs), k=size)
    sensors = draw.few(size, lambda: draw.value("string"))
    batch.renumber(dict.fromkeys(streams))
    for stream_id in streams:
        time = draw.choice([None, 1, draw.time(), LATEST_TIME])
        values = draw.row(batch.job.inputs[stream_id], sensor=draw.choice(sensors), time=time)
        batch.message(stream_id, draw.time(), values, key={"queue": stream_id.encode(), "index": draw.randrange(2)})
    if "parameters" in batch.job.spec:
        batch.watermarks(lambda _: NOW)
        batch.internal("last-sensor", lambda _: draw.choice([None, *sensors]))


def _entries(batch, draw, size):
    job = batch.job
    for account in draw.choices(draw.few(size, lambda: draw.value("int64")), k=size):
        if draw.chance(0.75):
            [action] = draw.choices([b"add", b"close", b"blank", b"fail"], [75, 12, 12, 0.5])
            batch.message("entry", draw.time(), draw.row(job.inputs["entry"], account=account, action=action))
        elif "key_visitor_streams" in job.spec:
            batch.visit("audit", draw.time(), {"account": account})
        else:
            batch.timer(draw.choice(["soon", "later"]), draw.time(), {"account": account}, trigger=NOW + 200)
    batch.watermarks(lambda _: draw.choice([0, NOW, LATEST_TIME]))
    if job.external:
        batch.rows("/totals", lambda _: draw.row(job.external["/totals"]) if draw.chance(0.65) else None)
        batch.internal("note", lambda _: draw.value("string", nulls=0.4))


_FILLERS = {
    "join": _join,
    "mapper": _words,
    "lookup_join": _events,
    "meter": _readings,
    "switches": _readings,
    "ledger": _entries,
    "tally": _entries,
}


def make_batch(job, job_id, draw, size):
    """A batch of `size` inputs for any job of jobs.py. The request to send is its `request`."""
    batch = Batch(job, job_id, draw)
    _FILLERS[job.computation_id](batch, draw, size)
    return batch


def mixed_batches(seed, count):
    """Batches of all jobs, narrow and wide, in turn. A job's first batch has its job_info, and a few others do."""
    draw = Draw(seed)
    narrow = [jobs.JOIN, jobs.JOIN.with_parameters(wait_for_actions="3s"), jobs.WORD_COUNT, jobs.LOOKUP]
    narrow += [jobs.METER, jobs.SWITCHES, jobs.LEDGER, jobs.TALLY]
    running = [(job, jobs.guid(draw)) for job in [*narrow, *(job.widened() for job in narrow)]]
    for index in range(count):
        job, job_id = running[index % len(running)]
        batch = make_batch(job, job_id, draw, size=draw.choice([1, 2, 5, 12, 12, 40]))
        if index < len(running) or draw.chance(0.02):
            batch.request.job_info.CopyFrom(job.info)
        yield batch
