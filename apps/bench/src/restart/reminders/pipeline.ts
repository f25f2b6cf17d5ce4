// Each key sets a timer for 30 days later.
import { Column, Computation, FlowStreams, OutputCollector, Pipeline, UnixTime } from "@weir/core"
import { markFirstRecord } from "../firstRecord.ts"

const Event = FlowStreams.typed("event", { key: Column.String.required, time: Column.Uint64Number.required })
const Result = FlowStreams.typed("result", { key: Column.String, value: Column.Uint64Number })

const work = Computation.make("work", {
  inputs: [Event],
  outputs: [Result],
  key: { key: Column.String },
  onMessage: ({ eventTime }) => {
    markFirstRecord()
    return OutputCollector.addTimer({ trigger: UnixTime.add(eventTime, "30 days") })
  },
  onTimer: ({ key, trigger }) => OutputCollector.addMessage(Result, { key: key.key, value: trigger }),
})

export default Pipeline.make("reminders", { computations: [work] })
