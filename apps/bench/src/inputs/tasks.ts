import { seededRandom, writeLines } from "./lines.ts"
import { userOf } from "./visits.ts"

const USERS = 10_000

/** All users are equally likely, so that no hot key limits what threads can gain. */
export const writeTasks = (file: string, events: number): void => {
  const random = seededRandom()
  writeLines(file, events, (seed) => JSON.stringify({ user: userOf(Math.floor(random() * USERS)), seed }))
}
