/** The environment variable that gives the pipeline its number of rounds. */
export const ROUNDS_VARIABLE = "WEIR_BENCH_ROUNDS"

/** Each round needs the one before, so neither the compiler nor the processor can skip or overlap them. */
export const scramble = (seed: number, rounds: number): number => {
  let value = seed | 0
  for (let round = 0; round < rounds; round++) value = (Math.imul(value ^ (value >>> 15), 0x2c_1b_3c_6d) + round) | 0
  return value
}
