import type { JSX } from "preact"
import type { Live } from "../protocol.ts"
import { Card } from "./Card.tsx"

const Explanation = ({ explanation, holder }: Live["timers"][number]): JSX.Element => {
  const lead = "held by "
  const found = holder === null ? -1 : explanation.indexOf(lead + holder)
  if (holder === null || found < 0) return <p>{explanation}</p>
  const start = found + lead.length
  return (
    <p>
      {explanation.slice(0, start)}
      <mark>{holder}</mark>
      {explanation.slice(start + holder.length)}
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
