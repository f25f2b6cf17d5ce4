"""Builds one ProcessBatch request by a worker's rules."""

from jobs import guid, stream_list
from rows import binary
from stubs import pb


class Batch:
    def __init__(self, job, job_id, random):
        self.job = job
        self.request = pb.TReqProcessBatch(request_id=guid(random), job_id=job_id, computation_id=job.computation_id)
        self.stream_numbers = job.stream_numbers
        # The values of each distinct key, by its bytes.
        self.keys = {}
        self._random = random

    def renumber(self, source_streams):
        """A source's batch numbers its streams afresh: those that it has messages of, and then the outputs."""
        self.stream_numbers = {name: number for number, name in enumerate([*source_streams, *self.job.outputs])}
        self.request.streams.extend(stream_list(self.job.streams, self.stream_numbers))

    def message(self, stream_id, time, values, key=None):
        payload = self.job.inputs[stream_id].encode(values)
        message = {**self._meta(time), "stream_spec_id": self.stream_numbers[stream_id], "payload": payload}
        self.request.messages.add(message=message, key=self._key(key or values))

    def timer(self, stream_id, time, key, trigger):
        fields = {"stream_id": stream_id.encode(), "key": self._key(key), "trigger_timestamp": trigger}
        self.request.timers.add(**self._meta(time), **fields)

    def visit(self, stream_id, time, key):
        self.request.visits.add(**self._meta(time), stream_id=stream_id.encode(), key=self._key(key))

    def watermarks(self, time_of):
        for name in [*self.job.inputs, *self.job.spec.get("timer_streams", {})]:
            self.request.watermarks.add(stream_id=name, watermark=time_of(name))

    def rows(self, name, row_of):
        """Every key has an item, and an absent row is one of nulls. Call it after adding the inputs."""
        is_joined = name in self.job.joined
        schema = (self.job.joined if is_joined else self.job.external)[name]
        states = self.request.joined_external_states if is_joined else self.request.external_states
        state = states.add(name=name, schema=binary(schema.node()))
        for key, values in self.keys.items():
            state.stateItems.add(key=key, reset=False, state=schema.encode(row_of(values) or {}))

    def internal(self, name, bytes_of):
        """An absent value has no item, and a state with no items is left out."""
        stored = {key: bytes_of(values) for key, values in self.keys.items()}
        items = [pb.TStateItem(key=key, reset=False, state=value) for key, value in stored.items() if value]
        if items:
            self.request.internal_states.add(name=name, stateItems=items)

    def _meta(self, time):
        message_id = f"{self._random.getrandbits(64):016x}"
        return {"message_id": message_id, "system_timestamp": time + 3, "event_timestamp": time}

    def _key(self, values):
        key = self.job.key_of(values)
        self.keys[key] = values
        return key
