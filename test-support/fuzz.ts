// A mutation fuzzer. In a test run it tries a fixed number of inputs; with WEIR_FUZZ_SECONDS, for that much CPU time.
import { expect } from "vitest"

const SECONDS = Number(process.env.WEIR_FUZZ_SECONDS ?? 0)

/** Tests that take longer than usual only when they are asked to. */
export const fuzzTimeout = SECONDS > 0 ? 0 : 120_000

/** Far above what any input of this size needs, so that only a blow-up reaches it. */
const SLOWEST_INPUT_SECONDS = 2
const MAX_GROWTH_BYTES = 512 * 1024 ** 2
const LONGEST_INPUT = 20_000
const LARGEST_CORPUS = 2000

const EXTREMES = [
  "\0",
  "\xff",
  "\xef\xbb\xbf",
  "\xff\xfe",
  "\r",
  "\n",
  '"',
  "\\",
  "\xed\xa0\x80",
  "\xff\xff\xff\xff\x0f",
]
  .concat(["18446744073709551616", "-9223372036854775808", "1e999", "-0", "__proto__", "constructor"])
  .map((text) => Buffer.from(text, "latin1"))

const cpuSeconds = (): number => {
  const { user, system } = process.cpuUsage()
  return (user + system) / 1e6
}

export interface Target {
  readonly samples: ReadonlyArray<string | Uint8Array>
  readonly quickRuns: number
  /** Gives the message of a refusal, or nothing. Throwing is a crash. */
  readonly run: (input: Buffer, random: (below: number) => number) => string | void | Promise<string | void>
}

/** An input that gives a new kind of refusal is kept for mutating, which leads the search into each error path. */
export const fuzz = async ({ samples, quickRuns, run }: Target): Promise<void> => {
  let state = Number(process.env.WEIR_SEED ?? 1) + 1
  const random = (below: number): number => (state = (state * 48_271) % 2_147_483_647) % below
  const pick = <A>(list: ReadonlyArray<A>): A => list[random(list.length)]
  const given = samples.map((sample) => Buffer.from(sample))
  const corpus = [...given]
  const pieceOf = (bytes: Buffer): Buffer => bytes.subarray(random(bytes.length + 1)).subarray(0, 1 + random(24))
  const mutate = (bytes: Buffer): Buffer => {
    const at = random(bytes.length + 1)
    const inserted = pick([
      () => Buffer.of(random(256)),
      () => Buffer.of(32 + random(95)),
      () => Buffer.alloc(0),
      () => pick(EXTREMES),
      () => pieceOf(pick(corpus)),
      () => Buffer.concat(Array(random(20) === 0 ? 2000 : 2).fill(bytes.subarray(at, at + 1 + random(6)))),
    ])()
    const removed = random(40) === 0 ? bytes.length : pick([0, 0, 1, 1, random(12)])
    return Buffer.concat([bytes.subarray(0, at), inserted, bytes.subarray(at + removed)]).subarray(0, LONGEST_INPUT)
  }

  const kinds = new Set<string>()
  const [started, memoryBefore] = [cpuSeconds(), process.memoryUsage.rss()]
  let [runs, accepted, now] = [0, 0, started]
  for (; SECONDS > 0 ? now - started < SECONDS : runs < quickRuns; runs++) {
    let input = pick(random(2) === 0 ? given : corpus)
    for (let count = runs < given.length ? 0 : 1 + random(4); count > 0; count--) input = mutate(input)
    const shown = (): string => `The input ${input.toString("base64")} (base64)`
    let refusal: string | void
    try {
      refusal = await run(input, random)
    } catch (cause) {
      throw new Error(`${shown()} crashes the parser`, { cause })
    }
    if (refusal === undefined) accepted++
    const kind = (refusal ?? "").replaceAll(/"(\\.|[^"\\])*"|\S*[^a-z ]\S*/g, "").slice(0, 80)
    if (!kinds.has(kind) && corpus.length < LARGEST_CORPUS) {
      kinds.add(kind)
      corpus.push(input)
    }
    if (SECONDS === 0) continue
    const before = now
    now = cpuSeconds()
    if (now - before > SLOWEST_INPUT_SECONDS) expect.fail(`${shown()} takes ${now - before} s`)
    if (runs % 1000 === 0) expect(process.memoryUsage.rss() - memoryBefore).toBeLessThan(MAX_GROWTH_BYTES)
  }
  if (SECONDS > 0) console.log(`${runs} inputs, ${accepted} accepted, ${kinds.size} kinds of outcome`)
  expect(accepted).toBeGreaterThan(0)
  expect(kinds.size).toBeGreaterThan(3)
}
