import { IllegalArgument } from "@weir/core"
import { YsonError } from "@weir/yson"

export const Code = {
  generic: 1,
  unavailable: 105,
  invalidCredentials: 111,
  schemaViolation: 307,
  nanInKey: 325,
  valueTooLong: 326,
  noSuchPath: 500,
  alreadyExists: 501,
  authentication: 900,
  accessDenied: 901,
  requestQueueLimit: 904,
  lockConflict: 1700,
  noSuchTablet: 1701,
  notMounted: 1702,
  inputRowLimit: 1709,
  outputRowLimit: 1710,
  tooManyRows: 1717,
  offsetConflict: 3100,
  invalidEpoch: 3101,
  zombieEpoch: 3102,
  badSequenceNumbers: 3103,
  noSuchTransaction: 11000,
} as const

/** A failure that is sent to the client. */
export class Refusal extends Error {
  readonly code: number
  readonly status: number
  constructor(code: number, message: string, status = 400) {
    super(message)
    this.code = code
    this.status = status
  }
}

export const fail = (message: string, code: number = Code.generic): never => {
  throw new Refusal(code, message)
}

export const notModelled = (what: string): never => fail(`The stand-in does not model ${what}`)

export const quote = (text: string): string => JSON.stringify(text.length > 200 ? `${text.slice(0, 200)}...` : text)

export const isBadInput = (error: unknown): error is Error =>
  error instanceof Refusal || error instanceof YsonError || error instanceof IllegalArgument

/** Names the place of an error about bad input. */
export const rethrowAt = (place: string, error: unknown, code: number = Code.generic): never => {
  if (!isBadInput(error)) throw error
  return fail(`${place}: ${error.message}`, error instanceof Refusal && error.code !== Code.generic ? error.code : code)
}

export const at = <A>(place: string, run: () => A): A => {
  try {
    return run()
  } catch (error) {
    return rethrowAt(place, error)
  }
}
