// Turns Kafka's error codes, and what the client throws, into faults.
import { Fault } from "./Fault.ts"
import type { Library } from "./library.ts"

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
