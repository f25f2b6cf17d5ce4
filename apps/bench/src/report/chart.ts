// A bar for each system, in a group for each workload. Each group has its own scale.
import type { Rate } from "../results.ts"
import { isNexmark } from "../workloads.ts"
import { nexmarkOf } from "./nexmark.ts"
import { formatRate, formatRatio } from "./tables.ts"

const WIDTH = 720
const MARGIN = 20
const BAR_START = 116
const MAX_BAR_WIDTH = 510
const ROW = 22
const GROUP_GAP = 14

// The chart has a background of its own, so it reads on a page whose theme is not the system's.
const STYLE = `
  text { font: 13px system-ui, "Segoe UI", Helvetica, Arial, sans-serif; fill: #1f2328 }
  .strong { font-weight: bold }
  .paper { fill: #ffffff }
  .weir { fill: #0969da }
  .peer { fill: #8c959f }
  @media (prefers-color-scheme: dark) {
    text { fill: #e6edf3 }
    .paper { fill: #0d1117 }
    .weir { fill: #4493f8 }
    .peer { fill: #6e7681 }
  }
`

const TITLE = "Events a second, or a ratio (longer is better; each workload has its own scale)"

const text = (x: number, y: number, content: string, strong: boolean, anchor = "start"): string => {
  const escaped = content.replaceAll("&", "&amp;").replaceAll("<", "&lt;")
  return `<text x="${x}" y="${y}" text-anchor="${anchor}"${strong ? ' class="strong"' : ""}>${escaped}</text>`
}

interface Bar {
  readonly label: string
  readonly value: number
  readonly shown: string
  readonly isWeir: boolean
}

interface Group {
  readonly title: string
  readonly bars: ReadonlyArray<Bar>
}

const workloadGroup = (workload: string, rates: ReadonlyArray<Rate>): Group => ({
  title: workload,
  bars: rates
    .filter((rate) => rate.workload === workload)
    .toSorted((left, right) => right.eventsPerSecond - left.eventsPerSecond)
    .map(({ system, eventsPerSecond: value }) => ({
      label: system,
      value,
      shown: formatRate(value),
      isWeir: system.startsWith("weir"),
    })),
})

/** A group for each query would double the chart's height, so they share one, as ratios. */
const nexmarkGroups = (rates: ReadonlyArray<Rate>): Array<Group> => {
  const { queries, mean } = nexmarkOf(rates)
  if (queries.length === 0) return []
  const barOf = (label: string, value: number, isWeir = true): Bar => ({
    label,
    value,
    shown: formatRatio(value),
    isWeir,
  })
  const bars = [
    ...queries.map(({ query, ratio }) => barOf(`weir, ${query}`, ratio)),
    barOf("weir, mean", mean.ratio),
    barOf("flink-sql", 1, false),
  ]
  return [{ title: "nexmark, against Flink SQL on each query, and the geometric mean", bars }]
}

const shapesOf = ({ label, value, shown, isWeir }: Bar, highest: number, y: number): Array<string> => {
  const width = Math.max(1, Math.round((MAX_BAR_WIDTH * value) / highest))
  return [
    text(BAR_START - 8, y, label, isWeir, "end"),
    `<rect class="${isWeir ? "weir" : "peer"}" x="${BAR_START}" y="${y - 12}" width="${width}" height="15" rx="2"/>`,
    text(BAR_START + width + 6, y, shown, isWeir),
  ]
}

export const chartOf = (rates: ReadonlyArray<Rate>): string => {
  const workloads = [...new Set(rates.map(({ workload }) => workload))].filter((workload) => !isNexmark(workload))
  let y = MARGIN + 8
  const shapes = [text(MARGIN, y, TITLE, false)]
  for (const { title, bars } of [...workloads.map((each) => workloadGroup(each, rates)), ...nexmarkGroups(rates)]) {
    const highest = Math.max(...bars.map(({ value }) => value))
    shapes.push(text(MARGIN, (y += GROUP_GAP + ROW), title, true))
    for (const bar of bars) shapes.push(...shapesOf(bar, highest, (y += ROW)))
  }
  const size = `width="${WIDTH}" height="${y + MARGIN}"`
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" role="img" ${size} viewBox="0 0 ${WIDTH} ${y + MARGIN}">`,
    `<title>${TITLE}</title>`,
    `<style>${STYLE}</style>`,
    `<rect class="paper" ${size} rx="6"/>`,
    ...shapes,
    "</svg>\n",
  ].join("\n")
}
