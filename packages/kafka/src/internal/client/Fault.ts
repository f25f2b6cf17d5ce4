import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import type { Library } from "./library.ts"

/** A failure of Kafka, which keeps only a message. The client's own errors hold requests, and so could show a password. */
export class Fault extends Data.TaggedError("Fault")<{
  readonly message: string
  /** Kafka's name for it, if a broker answered. */
  readonly code?: string | undefined
  /** Whether it may pass with time. */
  readonly isTransient?: boolean | undefined
}> {}

export const refuse = (message: string): never => {
  throw new Fault({ message })
}

/** Runs code that may throw a `Fault`. */
export const refusing = <A>(run: () => A): Effect.Effect<A, Fault> =>
  Effect.suspend(() => {
    try {
      return Effect.succeed(run())
    } catch (error) {
      return error instanceof Fault ? Effect.fail(error) : Effect.die(error)
    }
  })

const ALSO_TRANSIENT = new Set(["CONCURRENT_TRANSACTIONS", "BROKER_NOT_AVAILABLE", "OPERATION_NOT_ATTEMPTED"])

export const faultOfCode = (library: Library, number: number): Fault => {
  const known = library.protocolErrors[library.protocolErrorsCodesById[number]]
  if (known === undefined) return new Fault({ message: `Kafka answered with the error ${number}.` })
  const { id: code, message, canRetry } = known
  const isTransient = canRetry || ALSO_TRANSIENT.has(code)
  return new Fault({ message: `Kafka answered ${code}: ${message}`, code, isTransient })
}

interface Thrown {
  readonly message?: string
  readonly code?: unknown
  readonly apiCode?: number
  readonly cause?: Thrown
  readonly errors?: ReadonlyArray<Thrown>
}

const withCauses = (error: Thrown): Array<Thrown> =>
  [error].concat(...[...(error.errors ?? []), ...(error.cause ? [error.cause] : [])].map(withCauses))

const TLS_CODE = /CERT|^ERR_(TLS|SSL|OSSL)_|^UNABLE_TO_/

export const faultOfError = (library: Library, broker: string, error: unknown): Fault => {
  if (error instanceof Fault) return error
  const all = withCauses(error as Thrown)
  const find = (pattern: RegExp): Thrown | undefined => all.find(({ code }) => pattern.test(String(code)))
  const answers = all.flatMap(({ apiCode }) => (apiCode === undefined ? [] : [faultOfCode(library, apiCode)]))
  const answer = answers.find(({ isTransient }) => !isTransient) ?? answers[0]
  if (answer !== undefined && find(/^PLT_KFK_AUTHENTICATION$/)) {
    return new Fault({ message: `${broker} refused the SASL user, password or mechanism (${answer.code}).` })
  }
  if (answer !== undefined) return answer
  const tls = find(TLS_CODE)
  if (tls !== undefined) return new Fault({ message: `TLS with ${broker} failed: ${tls.message?.trim()}.` })
  const reason = (find(/^PLT_KFK_USER$/) ?? all.at(-1)!).message?.replace(/\.$/, "")
  return new Fault({ message: `Cannot reach Kafka at ${broker}: ${reason}.`, isTransient: true })
}
