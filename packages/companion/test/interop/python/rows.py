"""Schemas and rows as a worker writes them, through the official SDK's codec."""

from yt import yson
from yt.yt.flow.library.python.companion.wire_protocol import (
    ColumnValueType as Code,
    UnversionedRow,
    UnversionedValue,
    WireProtocolReader,
    WireProtocolWriter,
)

_CODES = {
    **dict.fromkeys(["int8", "int32", "int64", "interval"], Code.INT64),
    **dict.fromkeys(["uint16", "uint64", "date", "timestamp"], Code.UINT64),
    **dict.fromkeys(["float", "double"], Code.DOUBLE),
    **dict.fromkeys(["string", "utf8", "json", "uuid"], Code.STRING),
    "boolean": Code.BOOLEAN,
    "any": Code.ANY,
    "list": Code.COMPOSITE,
}

_TYPE_V3 = {"boolean": "bool", "any": "yson", "list": {"type_name": "list", "item": "int64"}}


def binary(value):
    return yson.dumps(value, yson_format="binary")


def values_of(row):
    return [each.value for each in WireProtocolReader(row).read_unversioned_row().values]


class Schema:
    """Columns by name, in order. A type that ends in "!" is required, and "list" is a list of int64."""

    def __init__(self, **types):
        self.types = types

    def plus(self, **types):
        """Sorted by name, as a worker sorts the columns of a state."""
        return Schema(**dict(sorted({**self.types, **types}.items())))

    def node(self, expressions=None):
        columns = yson.YsonList()
        columns.attributes = {"strict": True, "unique_keys": False}
        for name, written in self.types.items():
            kind, required = written.rstrip("!"), written.endswith("!")
            item = _TYPE_V3.get(kind, kind)
            column = {"name": name, "type": "any" if kind == "list" else kind, "required": required}
            column["type_v3"] = item if required else {"type_name": "optional", "item": item}
            if name in (expressions or {}):
                column["expression"] = expressions[name]
            columns.append(column)
        return columns

    def encode(self, values):
        cells = []
        for index, (name, written) in enumerate(self.types.items()):
            value = values.get(name)
            cells.append(UnversionedValue(index, Code.NULL if value is None else _CODES[written.rstrip("!")], value))
        return WireProtocolWriter().write_unversioned_row(UnversionedRow(cells))

    def decode(self, row):
        return dict(zip(self.types, values_of(row), strict=True))
