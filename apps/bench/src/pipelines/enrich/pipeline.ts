// Nexmark q13: each bid, with the side table's value for its auction modulo 10,000.
import { Column, Computation, FlowStreams, Joins, OutputCollector, Pipeline, StateDescriptors } from "@weir/core"

const SIDE_ROWS = 10_000

const number = Column.Int64Number.required
const bid = { auction: number, bidder: number, price: number, date_time: number }

const Bid = FlowStreams.typed("bid", bid)
const KeyedBid = FlowStreams.typed("keyed_bid", { key: number, ...bid })
const Enriched = FlowStreams.typed("enriched", { ...bid, value: Column.String })
const Side = StateDescriptors.externalReadOnly("/side", { value: Column.String })

const reader = Computation.make("reader", {
  inputs: [Bid],
  outputs: [KeyedBid],
  onMessage: ({ payload: { auction, bidder, price, date_time } }) =>
    OutputCollector.addMessage(KeyedBid, { key: auction % SIDE_ROWS, auction, bidder, price, date_time }),
})

const enrich = Joins.lookup("enrich", {
  input: KeyedBid,
  output: Enriched,
  table: Side,
  enrich: ({ auction, bidder, price, date_time }, { value }) => ({ auction, bidder, price, date_time, value }),
})

export default Pipeline.make("enrich", { computations: [reader, enrich] })
