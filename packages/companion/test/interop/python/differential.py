"""Sends the same batches to two companions, and prints as JSON how their replies compare.

Usage: differential.py WEIR_PORT OFFICIAL_PORT SEED COUNT
"""

import difflib
import json
import sys
from collections import Counter

import grpc

from alterations import ALTERATIONS
from differences import DIFFERENCES, normalized
from exercised import exercised
from generator import mixed_batches
from stubs import Client, pb

MAX_SHOWN = 3
TRIES_OF_AN_ALTERATION = 25
HANDLERS_ERROR = "the ledger refuses this entry"


def send(client, request):
    try:
        return client.call("ProcessBatch", request)
    except grpc.RpcError as error:
        return error


def is_handlers_error(outcome):
    """Each SDK puts its own words round the handler's, and the worker only shows them."""
    is_error = isinstance(outcome, grpc.RpcError)
    return is_error and outcome.code() == grpc.StatusCode.INTERNAL and HANDLERS_ERROR in outcome.details()


def agree(request, ours, theirs, without=None):
    return normalized(request, ours, without) == normalized(request, theirs, without)


class Comparison:
    def __init__(self):
        self.counts = Counter(batches=0, inputs=0, unequal=0)
        self.mismatches = []
        self.exercised = Counter()
        self.needed = {difference.__name__: 0 for difference in DIFFERENCES}
        self.alterations = {name: {"tried": 0, "caught": 0} for name in ALTERATIONS}

    def add(self, batch, ours, theirs):
        request = batch.request
        self.counts.update(batches=1, inputs=len(request.messages) + len(request.timers) + len(request.visits))
        if is_handlers_error(ours) and is_handlers_error(theirs):
            self.exercised["a handler's error"] += 1
        elif isinstance(ours, grpc.RpcError) or isinstance(theirs, grpc.RpcError):
            self._mismatch(request, ours, theirs)
        elif theirs.status != pb.RS_OK or not agree(request, ours, theirs):
            self._mismatch(request, normalized(request, ours), normalized(request, theirs))
        else:
            self.exercised.update(exercised(batch, theirs))
            for difference in DIFFERENCES:
                self.needed[difference.__name__] += not agree(request, ours, theirs, without=difference)
            self._alter(request, ours, theirs)

    def _mismatch(self, request, ours, theirs):
        self.counts["unequal"] += 1
        if len(self.mismatches) < MAX_SHOWN:
            texts = [str(each).splitlines() for each in (theirs, ours)]
            lines = difflib.unified_diff(*texts, "Python", "Weir", lineterm="")
            where = f"batch {self.counts['batches']}, of {request.computation_id}"
            self.mismatches.append([where, *list(lines)[:40]])

    def _alter(self, request, ours, theirs):
        for name, alter in ALTERATIONS.items():
            tally = self.alterations[name]
            if tally["tried"] < TRIES_OF_AN_ALTERATION:
                altered = pb.TRspProcessBatch.FromString(ours.SerializeToString())
                if alter(altered.data):
                    tally["tried"] += 1
                    tally["caught"] += not agree(request, altered, theirs)


if __name__ == "__main__":
    weir_port, official_port, seed, count = map(int, sys.argv[1:])
    weir, official = Client(weir_port), Client(official_port)
    comparison = Comparison()
    for batch in mixed_batches(seed, count):
        comparison.add(batch, send(weir, batch.request), send(official, batch.request))
    print(json.dumps(vars(comparison), indent=2, sort_keys=True))
