import type { JSX } from "preact"
import type { Live } from "../protocol.ts"
import { Card } from "./Card.tsx"

const TIME = /(\d{4}-\d\d-\d\dT[\d:]{8}Z)/

/** A line must not break at the hyphens of a date. */
const withTimes = (text: string): Array<JSX.Element | string> =>
  text.split(TIME).map((part, index) => (index % 2 === 0 ? part : <time key={index}>{part}</time>))

const Explanation = ({ explanation, holder }: Live["timers"][number]): JSX.Element => {
  const lead = "held by "
  const found = holder === null ? -1 : explanation.indexOf(lead + holder)
  if (holder === null || found < 0) return <p>{withTimes(explanation)}</p>
  const start = found + lead.length
  return (
    <p>
      {withTimes(explanation.slice(0, start))}
      <mark>{holder}</mark>
      {withTimes(explanation.slice(start + holder.length))}
    </p>
  )
}

export const Timers = ({ timers, isKnown }: { timers: Live["timers"]; isKnown: boolean }): JSX.Element => (
  <Card title="What holds the timers" class="timers">
    {timers.map((each, index) => (
      <Explanation key={index} {...each} />
    ))}
    {timers.length === 0 && <p class="muted">{isKnown ? "This pipeline has no timers." : "Not known yet."}</p>}
  </Card>
)
