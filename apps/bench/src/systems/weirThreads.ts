// The command with one thread and with two, on a handler that computes.
import { ROUNDS_VARIABLE, scramble } from "../pipelines/threads/arithmetic.ts"
import type { System } from "./System.ts"
import { weir } from "./weir.ts"

const MICROSECONDS_PER_ROW = 50
const TRIALS = 200
const TRIAL_ROUNDS = 200_000

/** The fastest of many short trials counts, since the others were not yet compiled, or had to share the core. */
const calibrate = (): number => {
  let [fastestMillis, value] = [Infinity, 1]
  for (let trial = 0; trial < TRIALS; trial++) {
    const began = performance.now()
    value = scramble(value, TRIAL_ROUNDS)
    fastestMillis = Math.min(fastestMillis, performance.now() - began)
  }
  return Math.round((TRIAL_ROUNDS * MICROSECONDS_PER_ROW) / (1000 * fastestMillis))
}

let calibrated: number | undefined
/** Both systems must do the same arithmetic, so it is calibrated once. */
const rounds = (): number => (calibrated ??= calibrate())

const withThreads = (name: string, threads: number): System => ({
  name,
  settings: `In \`threads\`: \`weir run --threads ${threads}\` on SQLite`,
  install: async () => `${await weir.install()}, ${rounds()} rounds of arithmetic a row`,
  prepare: async (job) => [
    "env",
    `${ROUNDS_VARIABLE}=${rounds()}`,
    ...(await weir.prepare(job)),
    `--threads=${threads}`,
  ],
})

export const weirOneThread: System = withThreads("weir-one-thread", 1)
export const weirTwoThreads: System = withThreads("weir", 2)
