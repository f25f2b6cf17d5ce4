"""apps/examples/wait-click-join on the official Python SDK. Run it to serve the join alone."""

from yt.yt.flow.library.python.companion import Pipeline, RowFunction

from serving import serve


def build(ctx, stream_id, **columns):
    builder = ctx.message_builder(stream_id)
    for name, value in columns.items():
        builder.set(name, value)
    return builder.finish()


def update(state, **columns):
    builder = state.to_builder()
    for name, value in columns.items():
        builder.set(name, value)
    state.set(builder.finish())


class Join(RowFunction):
    def on_message(self, message, output, ctx):
        payload = message.payload
        hit_time = payload.get("hit_time")
        close = hit_time + int(ctx.parameters["wait_for_actions"].removesuffix("s"))
        if not ctx.min_watermark <= message.event_timestamp < close:
            return

        state = ctx.external_state("/join-state", message)
        if message.stream_id == "hit":
            update(state, hit_payload=payload.get("hit_payload"))
        elif payload.get("is_click"):
            update(state, click_time=payload.get("action_time"))
        else:
            update(state, show_time=payload.get("action_time"))
        output.add_timer(close, hit_time)

    def on_timer(self, timer, output, ctx):
        state = ctx.external_state("/join-state", timer)
        hit_payload, show_time, click_time = map(state.get, ("hit_payload", "show_time", "click_time"))
        if hit_payload is not None and show_time:
            joined = build(
                ctx,
                "joined_action",
                hit_id=timer.key.get("hit_id"),
                hit_time=timer.key.get("hit_time"),
                is_click=bool(click_time),
                show_time=show_time,
                click_time=click_time or 0,
                hit_payload=hit_payload,
            )
            output.add_message(joined)
        state.clear()


if __name__ == "__main__":
    pipeline = Pipeline()
    pipeline.add("join", Join())
    serve(pipeline)
