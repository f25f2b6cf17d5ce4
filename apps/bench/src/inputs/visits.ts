import { seededRandom, writeLines } from "./lines.ts"

/** A different name for each rank, in no useful order. */
export const userOf = (rank: number): string => `user-${Math.imul(rank, 0x9e_37_79_b1) >>> 0}`

/** Visits by exactly `users` users. Each has one visit, at even steps; all other visits follow Zipf's law. */
export const writeVisits = (file: string, events: number, users: number): void => {
  const random = seededRandom()
  let unseen = users
  writeLines(file, events, (index) => {
    const rank = unseen * events >= (events - index) * users ? unseen-- : Math.floor(users ** random())
    return `{"user":"${userOf(rank)}"}`
  })
}
