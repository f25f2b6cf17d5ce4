"""Reads and writes YSON with the official C++ bindings, for python.interop.test.ts.

Standard input is a JSON list of cases: a kind of document, the description of a value, and our encodings of it in hex.
For each, the answer has the bindings' encodings of that value, and descriptions of what they read from ours.
"""

import json
import math
import struct
import sys

# Imported by name, since yt.yson falls back to pure Python in silence.
from yt_yson_bindings import dumps, loads
from yt.yson import yson_types as types


def build_entries(entries):
    return {bytes.fromhex(key): build(value) for key, value in entries}


def build(description):
    kind, *parts = description
    if kind == "attributed":
        value = build(parts[1])
        value.attributes = build_entries(parts[0])
        return value
    if kind == "entity":
        return types.YsonEntity()
    return {
        "boolean": types.YsonBoolean,
        "int64": lambda text: types.YsonInt64(int(text)),
        "uint64": lambda text: types.YsonUint64(int(text)),
        "double": lambda bits: types.YsonDouble(
            math.nan if bits == "nan" else struct.unpack(">d", bytes.fromhex(bits))[0]
        ),
        "string": lambda text: types.YsonString(bytes.fromhex(text)),
        "list": lambda items: types.YsonList(map(build, items)),
        "map": lambda entries: types.YsonMap(build_entries(entries)),
    }[kind](parts[0])


def describe_entries(entries):
    return [[key.hex(), describe(value)] for key, value in entries.items()]


def describe_bare(value):
    if value is None or isinstance(value, types.YsonEntity):
        return ["entity"]
    if isinstance(value, (bool, types.YsonBoolean)):
        return ["boolean", bool(value)]
    if isinstance(value, int):
        return ["uint64" if isinstance(value, types.YsonUint64) else "int64", str(int(value))]
    if isinstance(value, float):
        return ["double", "nan" if math.isnan(value) else struct.pack(">d", value).hex()]
    if isinstance(value, bytes):
        return ["string", value.hex()]
    if isinstance(value, dict):
        return ["map", describe_entries(value)]
    return ["list", [describe(item) for item in value]]


def describe(value):
    attributes = getattr(value, "attributes", None)
    bare = describe_bare(value)
    return ["attributed", describe_entries(attributes), bare] if attributes else bare


def answer(case):
    options = {"yson_type": case["kind"], "encoding": None}
    value = build(case["value"])
    return {
        "written": {form: dumps(value, yson_format=form, **options).hex() for form in case["written"]},
        "read": {form: describe(loads(bytes.fromhex(ours), **options)) for form, ours in case["written"].items()},
    }


json.dump([answer(case) for case in json.load(sys.stdin)], sys.stdout)
