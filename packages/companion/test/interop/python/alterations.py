"""Small faults to put into a right reply, most of them next to a listed difference. The comparison must see each.

Each gives whether the reply had a place for it.
"""

from itertools import islice

from yt import yson

from rows import values_of


def _messages(data):
    return (message for group in data.output for message in group.messages)


def _items(states, name=None):
    return (item for state in states if name in (None, state.name) for item in state.stateItems)


def _first(places, change):
    for place in islice(places, 1):
        change(place)
        return True
    return False


def _add_one(field):
    return lambda target: setattr(target, field, getattr(target, field) + 1)


def _flip_last_bit(field):
    def flip(target):
        value = getattr(target, field)
        setattr(target, field, value[:-1] + bytes([value[-1] ^ 1]))

    return flip


def _reset(item):
    item.reset = True
    item.ClearField("state")


def _count_as_unsigned(item):
    state = yson.loads(item.state)
    item.state = yson.dumps({**state, "count": yson.YsonUint64(state["count"])}, yson_format="binary")


def _rows(data):
    return (item for item in _items(data.external_states) if not item.reset)


def _swap_groups(data):
    if len(data.output) > 1:
        data.output.reverse()
    return len(data.output) > 1


ALTERATIONS = {
    "a bit of a payload": lambda data: _first(_messages(data), _flip_last_bit("payload")),
    "a message's stream": lambda data: _first(_messages(data), _add_one("stream_spec_id")),
    "a message's event time": lambda data: _first(_messages(data), _add_one("event_timestamp")),
    "a timer's trigger": lambda data: _first(
        (timer for group in data.output for timer in group.timers), _add_one("trigger_timestamp")
    ),
    "a lost parent": lambda data: _first(
        (group for group in data.output if len(group.parent_ids) > 1), lambda group: group.parent_ids.pop()
    ),
    "the order of groups": _swap_groups,
    "a lost distribute=false": lambda data: _first(
        (group for group in data.output if not all(group.distribute)), lambda group: group.ClearField("distribute")
    ),
    "a short distribute list": lambda data: _first(
        (group for group in data.output if len(group.messages) > 1 and not group.distribute),
        lambda group: group.distribute.append(True),
    ),
    "lost id suffixes": lambda data: _first(
        (group for group in data.output if group.message_id_suffixes),
        lambda group: group.ClearField("message_id_suffixes"),
    ),
    "a bit of a state's row": lambda data: _first(
        (item for item in _rows(data) if values_of(item.state)[-1]), _flip_last_bit("state")
    ),
    "a state's key": lambda data: _first(_rows(data), _flip_last_bit("key")),
    "a reset for a write": lambda data: _first(_rows(data), _reset),
    "a lost reset": lambda data: _first(
        (state for state in data.external_states if state.stateItems[-1].reset), lambda state: state.stateItems.pop()
    ),
    "a lost internal write": lambda data: _first(data.internal_states, lambda state: state.stateItems.pop()),
    "a type in YSON state": lambda data: _first(_items(data.internal_states, "word-state"), _count_as_unsigned),
}
