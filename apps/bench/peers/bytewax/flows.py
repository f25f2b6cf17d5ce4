"""The workloads for Bytewax. It has no watermark across keys, so a key's last window closes at the end of the input."""

import os
from datetime import datetime, timedelta, timezone
from pathlib import Path

import bytewax.operators as op
import bytewax.operators.windowing as windowing
import orjson
from bytewax.connectors.files import FileSink, FileSource
from bytewax.dataflow import Dataflow

INPUT = Path(os.environ["BENCH_INPUT"])
OUTPUT = Path(os.environ["BENCH_OUTPUT"]) / "rows.jsonl"

BATCH_LINES = 10_000
WAIT_SECONDS = 10
GAP_SECONDS = 10
SIDE_ROWS = 10_000


def read(flow, stream, make):
    """`make` takes a batch of rows, which saves a call from Rust for each."""
    lines = op.input(stream, flow, FileSource(INPUT / f"{stream}.jsonl", batch_size=BATCH_LINES))
    return op.flat_map_batch(f"parse_{stream}", lines, lambda batch: make(map(orjson.loads, batch)))


def write(rows, make):
    def encode(batch):
        return [("all", orjson.dumps(row).decode()) for row in make(batch)]

    op.output("write", op.flat_map_batch("encode", rows, encode), FileSink(OUTPUT))


class Join(op.StatefulBatchLogic):
    def __init__(self, row):
        self.row = row

    def on_batch(self, events):
        if self.row is None:
            first = events[0]
            self.row = {"hit_id": first["hit_id"], "hit_time": first["hit_time"], "is_click": False, "click_time": 0}
        for event in events:
            if "hit_payload" in event:
                self.row["hit_payload"] = event["hit_payload"]
            elif event["is_click"]:
                self.row.update(is_click=True, click_time=event["action_time"])
            else:
                self.row["show_time"] = event["action_time"]
        return (), self.RETAIN

    def on_eof(self):
        return [self.row] if "hit_payload" in self.row and "show_time" in self.row else (), self.DISCARD

    def snapshot(self):
        return dict(self.row)


def click_join(flow):
    def keyed(events):
        return [
            (f"{event['hit_id']} {event['hit_time']}", event)
            for event in events
            if event.get("action_time", 0) < event["hit_time"] + WAIT_SECONDS
        ]

    events = op.merge("merge", read(flow, "hit", keyed), read(flow, "action", keyed))
    write(op.stateful_batch("join", events, Join), lambda batch: (row for _, row in batch))


class Count(op.StatefulBatchLogic):
    def __init__(self, count):
        self.count = count or 0

    def on_batch(self, visits):
        counts = range(self.count + 1, self.count + len(visits) + 1)
        self.count += len(visits)
        return [count for count in counts if count > 1 and count & (count - 1) == 0], self.RETAIN

    def snapshot(self):
        return self.count


def counter(flow):
    visits = read(flow, "visit", lambda rows: [(row["user"], None) for row in rows])
    milestones = op.stateful_batch("count", visits, Count)
    write(milestones, lambda batch: ({"user": user, "count": count} for user, count in batch))


def sessions(flow):
    def rows(batch):
        for bidder, (_, (bids, start, last)) in batch:
            yield {"bidder": int(bidder), "bids": bids, "start": start, "end": last + GAP_SECONDS}

    # With the wall clock stopped, no bid is late and the result does not depend on the speed of the run.
    now = datetime.now(timezone.utc)
    clock = windowing.EventClock(
        lambda time: datetime.fromtimestamp(time, timezone.utc),
        wait_for_system_duration=timedelta(seconds=4),
        now_getter=lambda: now,
        to_system_utc=lambda _: None,
    )
    windows = windowing.fold_window(
        "sessions",
        read(flow, "bid", lambda bids: [(str(bid["bidder"]), bid["date_time"]) for bid in bids]),
        clock,
        # Bids that are exactly a gap apart belong to two sessions.
        windowing.SessionWindower(timedelta(seconds=GAP_SECONDS, milliseconds=-1)),
        builder=lambda: (0, float("inf"), 0),
        folder=lambda session, time: (session[0] + 1, min(session[1], time), max(session[2], time)),
        merger=lambda left, right: (left[0] + right[0], min(left[1], right[1]), max(left[2], right[2])),
        ordered=False,
    )
    write(windows.down, rows)


def enrich(flow):
    side = {row["key"]: row["value"] for row in map(orjson.loads, (INPUT / "side.jsonl").read_bytes().splitlines())}

    def enriched(bids):
        for bid in bids:
            del bid["channel"]
            bid["value"] = side.get(bid["auction"] % SIDE_ROWS)
            if bid["value"] is not None:
                yield bid

    write(read(flow, "bid", list), enriched)


def build(workload):
    flow = Dataflow("bench")
    {"click-join": click_join, "counter": counter, "sessions": sessions, "enrich": enrich}[workload](flow)
    return flow
