// What the worker tells its companion, in an environment variable.
import { Yson } from "@weir/yson"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import { CompanionError } from "../../CompanionError.ts"

const VARIABLE = "YT_FLOW_COMPANION_CONFIG"

const LAST_PORT = 65_535
const MAX_PROCESSES = 256

export interface Settings {
  readonly port: number
  /** With 0, no metrics are served. */
  readonly monitoringPort: number
  /** With 0, it follows the CPU quota. */
  readonly processCount: number
}

const refuse = (problem: string): Effect.Effect<never, CompanionError> =>
  Effect.fail(new CompanionError({ message: `${VARIABLE} ${problem}` }))

const EXAMPLE = `A Flow worker sets it. By hand, write: ${VARIABLE}='{port=10082}'`

export const readSettings: (environment: NodeJS.ProcessEnv) => Effect.Effect<Settings, CompanionError> =
  Effect.fnUntraced(function* (environment) {
    const text = environment[VARIABLE] ?? ""
    if (text.trim() === "") return yield* refuse(`is not set. ${EXAMPLE}`)
    const parsed = Yson.parse(text)
    if (Result.isFailure(parsed)) return yield* refuse(`is not YSON: ${parsed.failure.message}`)
    const map = Yson.withoutAttributes(parsed.success)
    if (!Yson.isMap(map)) return yield* refuse(`is not a YSON map. ${EXAMPLE}`)
    if ((map.get("port") ?? null) === null) return yield* refuse(`has no port. ${EXAMPLE}`)

    const whole = (name: string, most: number): Effect.Effect<number, CompanionError> => {
      const written = Yson.toText(Yson.withoutAttributes(map.get(name) ?? 0n))
      const value = /^\d+u?$/.test(written) ? Number.parseInt(written) : Infinity
      return value <= most
        ? Effect.succeed(value)
        : refuse(`has ${name}=${written}, which is not a whole number from 0 to ${most}.`)
    }
    return {
      port: yield* whole("port", LAST_PORT),
      monitoringPort: yield* whole("monitoring_port", LAST_PORT),
      processCount: yield* whole("companion_process_count", MAX_PROCESSES),
    }
  })
