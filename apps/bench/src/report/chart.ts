// A bar for each system, in a group for each workload. Each group has its own scale.
import type { Rate } from "../results.ts"
import { formatRate } from "./tables.ts"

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

const TITLE = "Events a second (longer is better; each workload has its own scale)"

const text = (x: number, y: number, content: string, strong: boolean, anchor = "start"): string => {
  const escaped = content.replaceAll("&", "&amp;").replaceAll("<", "&lt;")
  return `<text x="${x}" y="${y}" text-anchor="${anchor}"${strong ? ' class="strong"' : ""}>${escaped}</text>`
}

const bar = ({ system, eventsPerSecond }: Rate, fastest: number, y: number): Array<string> => {
  const width = Math.max(1, Math.round((MAX_BAR_WIDTH * eventsPerSecond) / fastest))
  const isWeir = system === "weir"
  return [
    text(BAR_START - 8, y, system, isWeir, "end"),
    `<rect class="${isWeir ? "weir" : "peer"}" x="${BAR_START}" y="${y - 12}" width="${width}" height="15" rx="2"/>`,
    text(BAR_START + width + 6, y, formatRate(eventsPerSecond), isWeir),
  ]
}

export const chartOf = (rates: ReadonlyArray<Rate>): string => {
  let y = MARGIN + 8
  const shapes = [text(MARGIN, y, TITLE, false)]
  for (const workload of new Set(rates.map((rate) => rate.workload))) {
    const group = rates
      .filter((rate) => rate.workload === workload)
      .toSorted((left, right) => right.eventsPerSecond - left.eventsPerSecond)
    shapes.push(text(MARGIN, (y += GROUP_GAP + ROW), workload, true))
    for (const rate of group) shapes.push(...bar(rate, group[0].eventsPerSecond, (y += ROW)))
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
