import type { JSX } from "preact"
import type { Input } from "../protocol.ts"
import { Card } from "./Card.tsx"
import { count, time } from "./format.ts"

const STATES: Record<string, string> = { waiting: "caught up", ended: "read to its end" }

export const Inputs = ({ inputs, total }: { inputs: ReadonlyArray<Input>; total: number }): JSX.Element | null =>
  inputs.length === 0 ? null : (
    <Card
      title="Inputs"
      aside={total > inputs.length && <span class="muted">{`The ${inputs.length} furthest behind, of ${total}`}</span>}
    >
      <div class="scroller" tabIndex={0} role="group" aria-label="Partitions">
        <table class="inputs">
          <thead>
            <tr>
              <th scope="col">Partition</th>
              <th scope="col">Read by</th>
              <th scope="col">State</th>
              <th scope="col">Watermark</th>
              <th scope="col" class="number">
                Unread
              </th>
            </tr>
          </thead>
          <tbody>
            {inputs.map(({ name, computation, state, watermark, unread, holds }, index) => (
              <tr key={index}>
                <td>
                  {name} {holds && <mark>holds the timers</mark>}
                </td>
                <td>{computation}</td>
                <td>{STATES[state] ?? state}</td>
                <td>{watermark === null ? "none yet" : time(watermark)}</td>
                <td class="number">{unread === null ? "unknown" : `${count(unread.count)} ${unread.unit}`}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Card>
  )
