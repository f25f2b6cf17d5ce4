import { Column, FlowStreams, Pipeline, Windows } from "@weir/core"

const user = Column.String.required
const time = Column.UnixTime.required
const count = Column.Int64Number.withDefault(0)
const view = { user, time, page: Column.String }

export const View = FlowStreams.typed("view", view)
export const LateView = FlowStreams.typed("late_view", view)
export const Session = FlowStreams.typed("session", { user, start: time, end: time, views: count })

export const sessionize = Windows.session("sessionize", {
  input: View,
  output: Session,
  late: LateView,
  key: { user },
  gap: "30 minutes",
  state: "/open-sessions",
  columns: { views: count },
  add: ({ views }) => ({ views: views + 1 }),
  merge: (earlier, later) => ({ views: earlier.views + later.views }),
  emit: ({ views }, { key, start, end }) => ({ user: key.user, start, end, views }),
})

export default Pipeline.make("sessions", { computations: [sessionize] })
