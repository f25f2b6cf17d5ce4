// Results as Markdown, which is aligned so that it reads well in a terminal too.
import { type Figure, isRate, type Rate, rateOfSystem, rateWithoutStartup, type Result } from "../results.ts"
import { isMet, TARGETS } from "../targets.ts"
import { nexmarkOf } from "./nexmark.ts"

const formatted = (value: number, digits = 0): string =>
  value.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits })

/** Three digits, as more would be noise. */
export const formatRate = (rate: number): string => formatted(Number(rate.toPrecision(3)))

/** The first `textColumns` are aligned left, and the rest right. */
const table = (textColumns: number, header: Array<string>, rows: Array<Array<string>>): Array<string> => {
  if (rows.length === 0) return []
  const widths = header.map((title, column) => Math.max(title.length, ...rows.map((row) => row[column].length)))
  const pad = (cell: string, column: number): string =>
    column < textColumns ? cell.padEnd(widths[column]) : cell.padStart(widths[column])
  const rule = widths.map((width, column) => "-".repeat(width - 1) + (column < textColumns ? "-" : ":"))
  return [[header, rule, ...rows].map((row) => `| ${row.map(pad).join(" | ")} |`).join("\n")]
}

export const formatRatio = (value: number): string => (Number.isFinite(value) ? `${formatted(value, 2)}×` : "")

const quantity = (value: number, unit: Figure["unit"]): string =>
  unit === "times" ? formatRatio(value) : `${formatted(value)} ${unit}`

const rateRow = (rate: Rate, weir: Rate | undefined): Array<string> => [
  `\`${rate.workload}\``,
  `\`${rate.system}\`${rate.parallelism === undefined ? "" : `, parallelism ${rate.parallelism}`}`,
  `${formatted(rate.events)} × ${rate.seconds.length}`,
  formatRate(rate.eventsPerSecond),
  ...(weir === undefined || weir === rate
    ? ["", ""]
    : [
        formatRatio(weir.eventsPerSecond / rate.eventsPerSecond),
        formatRatio(rateWithoutStartup(weir) / rateWithoutStartup(rate)),
      ]),
  `${formatted(rate.startupSeconds, 2)} s`,
  `${formatted(rate.peakMegabytes)} MB`,
]

const figureRow = ({ workload, figure, value, unit }: Figure): Array<string> => [
  `\`${workload}\``,
  figure,
  quantity(value, unit),
]

const nexmarkRows = (rates: ReadonlyArray<Rate>): Array<Array<string>> => {
  const { queries, mean } = nexmarkOf(rates)
  const rows = queries.length > 1 ? [...queries, { query: "Geometric mean", ...mean }] : queries
  return rows.map((row) => [row.query, formatRatio(row.ratio), formatRatio(row.withoutStartup)])
}

const distinct = (lines: Array<string>): Array<string> => [...new Set(lines)]

/** `notRun` gives the reason for each system that has no figures. */
export const markdownOf = (results: ReadonlyArray<Result>, notRun: Readonly<Record<string, string>>): string => {
  const rates = results.filter(isRate)
  const setups = [
    ...distinct(rates.map(({ system, version, settings }) => `- \`${system}\` (${version}). ${settings}.`)),
    ...Object.entries(notRun).map(([system, reason]) => `- \`${system}\`: not run. ${reason}.`),
  ]
  const parts = [
    ...table(
      2,
      [
        "Workload",
        "System",
        "Events × runs",
        "Events a second",
        "Weir against it",
        "Without start-up",
        "Start-up",
        "Peak memory",
      ],
      rates.map((rate) => rateRow(rate, rateOfSystem(rates, rate.workload, "weir"))),
    ),
    ...table(1, ["Nexmark query", "Weir against the faster Flink SQL", "Without start-up"], nexmarkRows(rates)),
    ...table(
      2,
      ["Workload", "Figure", "Value"],
      results.flatMap((result) => ("figure" in result ? [figureRow(result)] : [])),
    ),
    setups.join("\n"),
    ...distinct(results.map(({ hardware }) => `Measured on ${hardware}.`)),
  ]
  return parts.filter((part) => part !== "").join("\n\n")
}

export const targetsTableOf = (results: ReadonlyArray<Rate | Figure>): string => {
  const rows = TARGETS.map((target) => {
    const { figure, bound, limit, unit, valueIn } = target
    const value = valueIn(results)
    const outcome =
      value === undefined ? ["", "not measured"] : [quantity(value, unit), isMet(target, value) ? "met" : "missed"]
    return [figure, `${bound} ${quantity(limit, unit)}`, ...outcome]
  })
  return table(1, ["Figure", "Target", "Measured", "Result"], rows)[0]
}
