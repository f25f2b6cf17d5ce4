"""The jobs that the tests run: what a worker knows about each, and the requests that it makes of that."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import blake2b
from pathlib import Path

from yt import yson

from rows import Schema, binary
from stubs import pb

EXAMPLES = Path(__file__).resolve().parents[5] / "apps" / "examples"

# What another program keeps in a wide table. By name, these fall before, between and after the code's own columns.
FOREIGN_COLUMNS = {
    "a_any": "any",
    "a_uint64": "uint64",
    "d_date": "date",
    "d_double": "double",
    "d_float": "float",
    "i_int64": "int64",
    "i_int8": "int8",
    "i_interval": "interval",
    "j_json": "json",
    "l_list": "list",
    "t_timestamp": "timestamp",
    "u_utf8": "utf8",
    "u_uuid": "uuid",
    "z_boolean": "boolean",
    "z_string": "string",
}


def guid(random):
    return {"first": random.getrandbits(64), "second": random.getrandbits(64)}


def stream_list(schemas, numbers):
    return [
        pb.TStream(stream_id=name, stream_spec_id=number, schema=binary(schemas[name].node()))
        for name, number in numbers.items()
    ]


@dataclass(frozen=True)
class Job:
    computation_id: str
    spec: dict
    key: Schema
    inputs: dict
    outputs: dict = field(default_factory=dict)
    external: dict = field(default_factory=dict)
    joined: dict = field(default_factory=dict)
    first_stream_number: int = 0

    @property
    def is_source(self):
        return "source_streams" in self.spec

    @cached_property
    def streams(self):
        return {**self.inputs, **self.outputs}

    @cached_property
    def stream_numbers(self):
        """A source's own streams come only with its batches."""
        names = self.outputs if self.is_source else self.streams
        return {name: number for number, name in enumerate(names, self.first_stream_number)}

    @cached_property
    def info(self):
        spec = dict(self.spec)
        if not self.is_source:
            hashed = list(self.key.types)[1]
            spec["group_by_schema"] = self.key.node({"hash": f"farm_hash({hashed})"})
        streams = stream_list(self.streams, self.stream_numbers)
        return pb.TJobInfo(spec=binary(spec), dynamic_spec=binary({"parameters": {}}), streams=streams)

    def key_of(self, values):
        """No companion evaluates a key's expression, so any 64 bits serve as the hash."""
        digest = blake2b(self.key.encode(values), digest_size=8).digest()
        return self.key.encode({**values, "hash": int.from_bytes(digest, "little")})

    def widened(self):
        """With columns that the code does not name, in another order, and with large stream numbers."""

        def widen(schemas, columns):
            return {name: schema.plus(**columns) for name, schema in schemas.items()}

        return replace(
            self,
            inputs=widen(self.inputs, {"a_any": "any", "z_string": "string"}),
            outputs=widen(self.outputs, {"i_int64": "int64"}),
            external=widen(self.external, FOREIGN_COLUMNS),
            joined=widen(self.joined, FOREIGN_COLUMNS),
            first_stream_number=2**40,
        )

    def with_parameters(self, **parameters):
        return replace(self, spec={**self.spec, "parameters": parameters})


def _example(folder, computation_id, **parts):
    config = yson.loads((EXAMPLES / folder / "pipeline.yson").read_bytes())
    return Job(computation_id, config["spec"]["computations"][computation_id], **parts)


def _own(computation_id, kind, spec, **parts):
    spec = {
        "computation_class_name": f"NYT::NFlow::NCompanion::T{kind}CompanionComputation",
        "output_stream_ids": list(parts["outputs"]),
        **spec,
    }
    return Job(computation_id, spec, **parts)


_HIT = {"hit_id": "string!", "hit_time": "uint64!"}

JOIN = _example(
    "wait-click-join",
    "join",
    key=Schema(hash="uint64!", hit_id="string", hit_time="uint64"),
    inputs={
        "hit": Schema(**_HIT, hit_payload="string"),
        "action": Schema(**_HIT, action_time="uint64!", is_click="boolean"),
    },
    outputs={
        "joined_action": Schema(
            **_HIT, is_click="boolean", show_time="uint64", click_time="uint64", hit_payload="string"
        )
    },
    external={"/join-state": Schema(click_time="uint64", hit_payload="string", show_time="uint64")},
)

WORD_COUNT = _example(
    "word-count", "mapper", key=Schema(hash="uint64!", word="string"), inputs={"words": Schema(word="string")}
)

LOOKUP = _example(
    "external-state-join",
    "lookup_join",
    key=Schema(hash="uint64!", key="uint64"),
    inputs={"event": Schema(key="uint64")},
    outputs={"enriched": Schema(key="uint64", name="string")},
    joined={"/reference": Schema(name="string")},
)

_SENSORS = dict.fromkeys(["indoor", "outdoor"], Schema(sensor="string", value="int64", time="uint64"))
_SOURCES = {"source_streams": dict.fromkeys(_SENSORS, {"source_class_name": "NYT::NFlow::TQueueSource"})}
_PARTITION = Schema(queue="string", index="int64")
_READING = Schema(origin="string", sensor="string", value="int64")

METER = _own(
    "meter",
    "SwiftOrderedSource",
    _SOURCES,
    key=_PARTITION,
    inputs=_SENSORS,
    outputs={"reading": _READING, "frost": Schema(sensor="string")},
)

SWITCHES = _own(
    "switches",
    "TransformOrderedSource",
    {**_SOURCES, "parameters": {"internal_states": ["last-sensor"]}},
    key=_PARTITION,
    inputs=_SENSORS,
    outputs={"reading": _READING},
)

_ACCOUNT = Schema(hash="uint64!", account="int64")
_TOTALS = {"balance": "int64", "flags": "uint64", "rate": "double"}
_ENTRIES = {"entry": Schema(account="int64", **_TOTALS, action="string", note="string")}

LEDGER = _own(
    "ledger",
    "Transform",
    {
        "input_stream_ids": ["entry"],
        "key_visitor_streams": {"audit": {}},
        "streams_dependency": {"statement": ["audit"]},
        "external_state_managers": {"/totals": {"parameters": {"path": "//weir/totals"}}},
        "parameters": {"internal_states": ["note"]},
    },
    key=_ACCOUNT,
    inputs=_ENTRIES,
    outputs={"statement": Schema(account="int64", **_TOTALS, note="string", seen="uint64")},
    external={"/totals": Schema(**_TOTALS)},
)

TALLY = _own(
    "tally",
    "Transform",
    {
        "input_stream_ids": ["entry"],
        "timer_streams": {"soon": {}, "later": {}},
        "streams_dependency": {"later": ["entry", "soon"]},
    },
    key=_ACCOUNT,
    inputs=_ENTRIES,
    outputs={"tally": Schema(inputs="int64")},
)
