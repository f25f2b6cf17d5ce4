// Weir against Flink SQL over Nexmark's queries. It is derived when results are shown, as they may be from several runs.
import { type Rate, rateOfSystem, rateWithoutStartup } from "../results.ts"
import { geometricMean } from "../statistics.ts"
import { NEXMARK_WORKLOADS, queryOf } from "../workloads.ts"

interface Ratios {
  readonly ratio: number
  readonly withoutStartup: number
}

export interface Nexmark {
  /** Those that both systems have run. */
  readonly queries: ReadonlyArray<Ratios & { readonly query: string }>
  readonly mean: Ratios
}

/** Each query counts against the faster set-up of Flink SQL. */
export const nexmarkOf = (rates: ReadonlyArray<Rate>): Nexmark => {
  const queries = NEXMARK_WORKLOADS.flatMap((workload) => {
    const weir = rateOfSystem(rates, workload, "weir")
    const [flink] = rates
      .filter((rate) => rate.workload === workload && rate.system.startsWith("flink-sql"))
      .toSorted((left, right) => right.eventsPerSecond - left.eventsPerSecond)
    if (weir === undefined || flink === undefined) return []
    const withoutStartup = rateWithoutStartup(weir) / rateWithoutStartup(flink)
    return { query: queryOf(workload), ratio: weir.eventsPerSecond / flink.eventsPerSecond, withoutStartup }
  })
  const meanOf = (name: keyof Ratios): number => geometricMean(queries.map((each) => each[name]))
  return { queries, mean: { ratio: meanOf("ratio"), withoutStartup: meanOf("withoutStartup") } }
}
