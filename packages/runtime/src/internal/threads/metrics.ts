// Handlers' metrics live in the main thread. Another thread records a call's updates, which count if its answer does.
import * as Context from "effect/Context"
import * as Metric from "effect/Metric"

export type MetricUpdate = readonly [series: string, operation: "update" | "modify", input: unknown]

type Series = Metric.Metric.Metadata<unknown, unknown>

/** A handler thread's registry. */
export class MetricRecorder extends Map<string, Series> {
  #wasRead = false
  #updates: Array<MetricUpdate> = []

  override get(series: string): Series {
    const hooks: Series["hooks"] = {
      update: (input) => void this.#updates.push([series, "update", input]),
      modify: (input) => void this.#updates.push([series, "modify", input]),
      get: () => this.#refuseRead(),
    }
    return { hooks } as Series
  }

  /** `Metric.snapshot` and `Metric.dump` call this. */
  override values(): never {
    return this.#refuseRead()
  }

  /** Gives the updates since the last time, if there are any, and whether a value was asked for. */
  take(): { readonly updates: ReadonlyArray<MetricUpdate> | undefined; readonly wasRead: boolean } {
    const wasRead = this.#wasRead
    this.#wasRead = false
    return { updates: this.#updates.length === 0 ? undefined : this.#updates.splice(0), wasRead }
  }

  #refuseRead(): never {
    this.#wasRead = true
    throw new Error("Only the main thread has the values of metrics.")
  }
}

/** Gives false and changes nothing if a series is new, since only the handler's own metric can create one. */
export const applyUpdates = (updates: ReadonlyArray<MetricUpdate>, context: Context.Context<never>): boolean => {
  const registry = Context.get(context, Metric.MetricRegistry)
  if (!updates.every(([series]) => registry.has(series))) return false
  for (const [series, operation, input] of updates) registry.get(series)!.hooks[operation](input, context)
  return true
}
