"""Every way in which Weir's replies may differ from the official Python companion's.

Each function but `timer_from_timer` rewrites one reply into a form that a worker treats alike, and says why it does.
Whatever they leave must be equal field by field, in presence and in order, with rows compared as bytes.
"""

from yt import yson

from rows import values_of


def _states(reply):
    return [*reply.data.internal_states, *reply.data.external_states]


def _keep(repeated, wanted):
    for index in reversed(range(len(repeated))):
        if not wanted(repeated[index]):
            del repeated[index]


def _is_all_null(row):
    return all(value is None for value in values_of(row))


def metrics(request, reply):
    """CPU time and memory are measurements, which the worker only reports."""
    reply.metrics.cpu_time_ns = reply.metrics.allocated_bytes = 0


def timer_from_timer(request, reply):
    """The one intended difference in meaning. An event-time timer that is set from a timer takes its trigger in Weir.

    Python writes 0, so the worker fills in the first timer's event time, and a heartbeat holds the watermark for ever.
    """
    triggers = {timer.message_id.encode(): timer.trigger_timestamp for timer in request.timers}
    for group in reply.data.output:
        if group.parent_ids and all(parent in triggers for parent in group.parent_ids):
            for timer in group.timers:
                timer.event_timestamp = timer.event_timestamp or min(triggers[parent] for parent in group.parent_ids)


def inherited_event_time(request, reply):
    """Weir writes the earliest event time of the parents. Python writes 0 or none, and the worker fills in the same."""
    inputs = [*(each.message for each in request.messages), *request.timers, *request.visits]
    times = {each.message_id.encode(): each.event_timestamp for each in inputs}
    for group in reply.data.output:
        inherited = min((times.get(parent, 0) for parent in group.parent_ids), default=0)
        for output in [*group.messages, *group.timers]:
            output.event_timestamp = output.event_timestamp or inherited


def distribute_all(request, reply):
    """Python lists `distribute` for every message. Weir leaves out a list that is all true, which means the same."""
    for group in reply.data.output:
        if list(group.distribute) == [True] * len(group.messages):
            group.ClearField("distribute")


def adjacent_groups(request, reply):
    """Weir adds timers to the group before if it has the same parents. The worker gives them the same lineage."""
    groups = reply.data.output
    for index in reversed(range(1, len(groups))):
        if not groups[index].messages and groups[index].parent_ids == groups[index - 1].parent_ids:
            groups[index - 1].timers.extend(groups[index].timers)
            del groups[index]


def null_row(request, reply):
    """Python writes an external row of nulls as it is, and Weir as a reset. The worker deletes the row for both."""
    for state in reply.data.external_states:
        for item in state.stateItems:
            if not item.reset and item.state and _is_all_null(item.state):
                item.reset = True
                item.ClearField("state")


def unchanged_state(request, reply):
    """Python sends every key that was set or cleared. Weir leaves out one that ends as it came, a no-op."""
    for given, changed, is_absent in [
        (request.internal_states, reply.data.internal_states, lambda value: False),
        (request.external_states, reply.data.external_states, _is_all_null),
    ]:
        loaded = {(state.name, item.key): item.state for state in given for item in state.stateItems}
        for state in changed:

            def changes(item):
                before = loaded.get((state.name, item.key))
                if before is None or is_absent(before):
                    return not item.reset
                return item.reset or item.state != before

            _keep(state.stateItems, changes)
        _keep(changed, lambda state: len(state.stateItems) > 0)


def key_order(request, reply):
    """A state's items come in another order. Order matters to the worker only within a key, where it is kept."""
    for state in _states(reply):
        state.stateItems.sort(key=lambda item: item.key)


def yson_state_form(request, reply):
    """Python stores YSON state as text, and Weir as binary. The worker keeps the bytes unread, and both read either."""
    for state in reply.data.internal_states:
        if state.name == "word-state":
            for item in state.stateItems:
                if not item.reset:
                    item.state = yson.dumps(yson.loads(item.state, encoding=None), yson_format="text", encoding=None)


DIFFERENCES = [
    metrics,
    timer_from_timer,
    inherited_event_time,
    distribute_all,
    adjacent_groups,
    null_row,
    unchanged_state,
    key_order,
    yson_state_form,
]


def normalized(request, reply, without=None):
    copy = type(reply)()
    copy.CopyFrom(reply)
    for difference in DIFFERENCES:
        if difference is not without:
            difference(request, copy)
    return copy
