"""Names what one batch has put to the test, judging by the request and the official companion's reply."""

from jobs import FOREIGN_COLUMNS
from rows import values_of

_EXTREMES = {-(2**63): "the lowest int64", 2**63 - 1: "the highest int64", 2**64 - 1: "the highest uint64"}


def _notable(values):
    for value in values:
        if isinstance(value, int) and value in _EXTREMES:
            yield _EXTREMES[value]
        elif isinstance(value, bytes) and not value.isascii():
            yield "non-ASCII text" if value.decode(errors="ignore").encode() == value else "bytes that are not UTF-8"


def _outputs(batch, data):
    request, name = batch.request, batch.job.computation_id
    timers = {timer.message_id.encode() for timer in request.timers}
    visits = {visit.message_id.encode() for visit in request.visits}
    for group in data.output:
        if group.timers:
            yield f"{name}: a timer set"
        if len(group.parent_ids) > 1:
            yield "an output with several parents"
        if not all(group.distribute):
            yield f"{name}: distribute=false"
        if group.message_id_suffixes:
            yield "id suffixes"
        for message in group.messages:
            parent = group.parent_ids[0]
            yield f"{name}: output of a {'timer' if parent in timers else 'visit' if parent in visits else 'message'}"
            yield from (f"output: {each}" for each in _notable(values_of(message.payload)))
            if request.streams:
                yield f"an output numbered after {len(request.streams) - len(batch.job.outputs)} source streams"


def _external(batch, data):
    loaded = {item.key: item.state for state in batch.request.external_states for item in state.stateItems}
    for state in data.external_states:
        schema = batch.job.external[state.name]
        for item in state.stateItems:
            was_absent = all(value is None for value in values_of(loaded[item.key]))
            yield f"external: {'an absent' if was_absent else 'a stored'} row {'reset' if item.reset else 'written'}"
            if not item.reset:
                row = schema.decode(item.state)
                own = [value for name, value in row.items() if name not in FOREIGN_COLUMNS]
                yield from (f"external: {each}" for each in _notable(own))
                if item.state != loaded[item.key] and any(row.get(name) is not None for name in FOREIGN_COLUMNS):
                    yield "external: a wide row changed"


def _internal(batch, data):
    loaded = {item.key: item.state for state in batch.request.internal_states for item in state.stateItems}
    for state in data.internal_states:
        for item in state.stateItems:
            before = loaded.get(item.key)
            yield f"internal: {'a stored' if before else 'an absent'} value {'reset' if item.reset else 'written'}"
            if state.name == "word-state":
                yield from (f"mapper: {each}" for each in _notable(values_of(item.key)[1:]))
                if before:
                    yield f"mapper: {'binary' if before.startswith(bytes([ord('{'), 1])) else 'text'} YSON read"


def _joined(batch):
    for state in batch.request.joined_external_states:
        for item in state.stateItems:
            values = values_of(item.state)
            is_absent = all(value is None for value in values)
            yield f"joined: {'an absent' if is_absent else 'a wide' if len(values) > 1 else 'a narrow'} row"


def _dropped(batch, data):
    """The join sets a timer for every message that it takes."""
    taken = {parent for group in data.output for parent in group.parent_ids}
    for each in batch.request.messages if batch.job.computation_id == "join" else []:
        if each.message.message_id.encode() not in taken:
            is_late = each.message.event_timestamp < min(mark.watermark for mark in batch.request.watermarks)
            yield "join: a late message" if is_late else "join: a message after its window"


def exercised(batch, reply):
    data = reply.data
    return {
        *_outputs(batch, data),
        *_external(batch, data),
        *_internal(batch, data),
        *_joined(batch),
        *_dropped(batch, data),
    }
