"""Serves the computations of ../pipeline.ts on the official Python SDK."""

from yt.yt.flow.library.python.companion import (
    AddMessageOptions,
    BatchFunction,
    MessageIdSuffix,
    Pipeline,
    RowFunction,
)

from join_companion import Join, build, update
from serving import serve


def count_word(message, output, ctx):
    state = ctx.state("word-state", message)
    count = state.get_or_default({"word": None, "count": 0})["count"]
    state.set({"word": message.payload.get("word"), "count": count + 1})


def look_up(message, output, ctx):
    name = ctx.joined_external_state("/reference", message).get("name")
    if name is not None:
        output.add_message(build(ctx, "enriched", key=message.payload.get("key"), name=name))


def meter(message, output, ctx):
    sensor, value, time = map(message.payload.get, ("sensor", "value", "time"))
    reading = build(ctx, "reading", origin=message.stream_id, sensor=sensor, value=value)
    reading.event_timestamp = time or 0
    output.add_message(reading, distribute=value is not None)
    if value is not None and value < 0:
        indoor = message.stream_id == "indoor"
        suffix = MessageIdSuffix.payload_hash() if indoor else MessageIdSuffix.user_defined(f"gelée {value}")
        output.add_message(build(ctx, "frost", sensor=sensor), AddMessageOptions(message_id_suffix=suffix))


def switches(message, output, ctx):
    sensor, value = map(message.payload.get, ("sensor", "value"))
    state = ctx.raw_state("last-sensor", message)
    changed = (state.get() or b"") != (sensor or b"")
    state.set(sensor or b"")
    output.add_message(build(ctx, "reading", origin=message.stream_id, sensor=sensor, value=value), distribute=changed)


class Ledger(RowFunction):
    def on_message(self, message, output, ctx):
        action, balance, flags, rate, note = map(message.payload.get, ("action", "balance", "flags", "rate", "note"))
        state = ctx.external_state("/totals", message)
        noted = ctx.raw_state("note", message)
        if action == b"fail":
            raise ValueError("the ledger refuses this entry")
        if action == b"close":
            state.clear()
            noted.clear()
        elif action == b"blank":
            update(state, balance=None, flags=None, rate=None)
        else:
            wrapped = ((state.get("balance") or 0) + (balance or 0) + 2**63) % 2**64 - 2**63
            update(state, balance=wrapped, flags=(state.get("flags") or 0) ^ (flags or 0), rate=rate)
            if note is not None:
                noted.set(note)

    def on_visit(self, visit, output, ctx):
        state = ctx.external_state("/totals", visit)
        noted = ctx.raw_state("note", visit)
        totals = {name: state.get(name) for name in ("balance", "flags", "rate")}
        account, note, seen = visit.key.get("account"), noted.get() or None, ctx.watermark("entry")
        output.add_message(build(ctx, "statement", account=account, note=note, seen=seen, **totals))
        noted.clear()


class Tally(BatchFunction):
    def on_messages(self, messages, output, ctx):
        output.add_message(build(ctx, "tally", inputs=len(messages)))
        first = messages[0]
        parents = [each.message_id for each in messages if each.key.get("account") == first.key.get("account")]
        stream_id = "soon" if len(parents) > 1 else "later"
        output.set_parent_ids(parents).add_timer(first.event_timestamp + 60, stream_id=stream_id)

    def on_timers(self, timers, output, ctx):
        output.add_message(build(ctx, "tally", inputs=-len(timers)))
        first = timers[0]
        if first.stream_id == "soon":
            output.set_parent_ids([first.message_id]).add_timer(first.trigger_timestamp + 60, stream_id="later")


if __name__ == "__main__":
    pipeline = Pipeline()
    pipeline.add("join", Join())
    pipeline.add("mapper", count_word)
    pipeline.add("lookup_join", look_up)
    pipeline.add("meter", meter, source=True)
    pipeline.add("switches", switches, source=True)
    pipeline.add("ledger", Ledger())
    pipeline.add("tally", Tally())
    serve(pipeline)
