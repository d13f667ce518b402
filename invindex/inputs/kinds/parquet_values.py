"""Turns a column of Parquet into what reading the same values as JSON would have given."""

from __future__ import annotations

import datetime
import decimal
import math
import struct
import uuid
from contextlib import suppress

import pyarrow
from pyarrow import types

from invindex.inputs.kinds.jsonl import Number

EPOCH = datetime.datetime(1970, 1, 1)
UNITS_IN_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
UUID = pyarrow.binary(16)  # Only newer releases of pyarrow say whether such a column is one.


def values_of(column: pyarrow.Array) -> list[object]:
    kind = column.type
    if types.is_string(kind) or types.is_large_string(kind):
        return list(column.to_pylist())
    if isinstance(kind, pyarrow.BaseExtensionType):
        return values_of(column.storage)
    if types.is_dictionary(kind):
        return values_of(column.dictionary_decode())
    if types.is_struct(kind):
        return objects_of(column)
    if types.is_map(kind):
        return [as_object(row.values) if row.is_valid else None for row in column]
    if types.is_nested(kind):
        return [values_of(row.values) if row.is_valid else None for row in column]
    return [None if value is None else as_json(value, kind) for value in plain_values(column)]


def objects_of(column: pyarrow.StructArray) -> list[object]:
    names = [field.name for field in column.type]
    rows = zip(*map(values_of, column.flatten()))
    return [dict(zip(names, row)) if one.is_valid else None for one, row in zip(column, rows)]


def as_object(pairs: pyarrow.StructArray) -> object:
    keys, values = map(values_of, pairs.flatten())
    return dict(zip(map(str, keys), values))


def plain_values(column: pyarrow.Array) -> list[object]:
    """Python has no nanoseconds and no year past 9999, and a worker may know no time zones."""
    kind = column.type
    if types.is_timestamp(kind):
        column = column.view(pyarrow.int64())
    elif types.is_date32(kind):
        column = column.view(pyarrow.int32())
    elif types.is_time64(kind):
        column = column.cast(pyarrow.time64("us"), safe=False)
    elif types.is_duration(kind):
        column = column.cast(pyarrow.duration("us"), safe=False)
    return list(column.to_pylist())


def as_json(value: object, kind: pyarrow.DataType) -> object:
    if isinstance(value, (str, bool)):
        return value
    if isinstance(value, int) and types.is_temporal(kind):
        return as_date(value, kind)
    if isinstance(value, bytes):
        return bytes_as_text(value, kind)
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, decimal.Decimal):
        return Number(format(value, "f"))
    if isinstance(value, float) and math.isnan(value):
        return None
    if isinstance(value, float) and types.is_float32(kind):
        return Number(shortest_float32(value))
    return Number(value)


def as_date(count: int, kind: pyarrow.DataType) -> str:
    """Databases write a date beyond any calendar for "infinity"."""
    try:
        if types.is_date32(kind):
            return (EPOCH + datetime.timedelta(days=count)).date().isoformat()
        time = EPOCH + datetime.timedelta(microseconds=count * 10**6 // UNITS_IN_SECOND[kind.unit])
    except OverflowError:
        return "infinity" if count > 0 else "-infinity"
    return time.isoformat() + ("Z" if kind.tz else "")


def bytes_as_text(value: bytes, kind: pyarrow.DataType) -> str | None:
    """Some writers do not mark their strings as such."""
    if kind == UUID and not (value.isascii() and value.decode().isprintable()):
        return str(uuid.UUID(bytes=value))
    with suppress(UnicodeError):
        return value.decode()
    return None


def shortest_float32(value: float) -> float:
    """Return 0.7, and not the 0.699999988079071 that stands for it."""
    for digits in (6, 7, 8):
        short = float(f"{value:.{digits}g}")
        with suppress(OverflowError):
            if struct.pack("f", short) == struct.pack("f", value):
                return short
    return float(f"{value:.9g}")
