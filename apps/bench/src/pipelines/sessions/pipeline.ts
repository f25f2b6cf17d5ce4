// Nexmark q11: how many bids each bidder made in each session.
import { Column, FlowStreams, Pipeline, Windows } from "@weir/core"

const bidder = Column.Int64Number.required
const time = Column.UnixTime.required
const bids = Column.Int64Number.withDefault(0)

const Bid = FlowStreams.typed("bid", { bidder, date_time: time })
const Session = FlowStreams.typed("session", { bidder, bids, start: time, end: time })

const sessions = Windows.session("sessions", {
  input: Bid,
  output: Session,
  key: { bidder },
  gap: "10 seconds",
  state: "/sessions",
  columns: { bids },
  add: ({ bids }) => ({ bids: bids + 1 }),
  merge: (earlier, later) => ({ bids: earlier.bids + later.bids }),
  emit: ({ bids }, { key, start, end }) => ({ bidder: key.bidder, bids, start, end }),
})

export default Pipeline.make("sessions", { computations: [sessions] })
