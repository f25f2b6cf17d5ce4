import type { JSX } from "preact"
import type { Sample } from "../protocol.ts"
import { compact, duration, millis } from "./format.ts"
import { Plot, type Point } from "./Plot.tsx"

const MIN_SPAN_MILLIS = 30_000

const SERIES = [
  { title: "Throughput", field: "rowsPerSecond", format: (value: number) => `${compact(value)} rows/s` },
  { title: "Commit time", field: "commitMillis", format: millis },
  { title: "Watermark lag", field: "lagSeconds", format: duration },
] as const

export const Plots = ({ samples }: { samples: ReadonlyArray<Sample> }): JSX.Element => {
  const end = samples.at(-1)?.at ?? 0
  const span = Math.max(MIN_SPAN_MILLIS, end - (samples[0]?.at ?? 0))
  return (
    <div class="plots">
      {SERIES.map(({ title, field, format }) => {
        const points = samples.flatMap(({ at, [field]: value }): Array<Point> =>
          value === null ? [] : [{ age: end - at, value }],
        )
        return <Plot key={title} title={title} points={points} span={span} format={format} />
      })}
    </div>
  )
}
