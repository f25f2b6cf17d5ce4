import { distance } from "fastest-levenshtein"

/** The known name that `name` most likely is a slip for, if any is close. */
export const closest = (name: string, known: Iterable<string>): string | undefined => {
  let best: string | undefined
  let bestDistance = Math.max(2, Math.floor(name.length / 4)) + 1
  for (const candidate of known) {
    const edits = distance(name.toLowerCase(), candidate.toLowerCase())
    if (edits < bestDistance && edits < Math.max(name.length, candidate.length)) {
      best = candidate
      bestDistance = edits
    }
  }
  return best
}

const MAX_LISTED = 12

/** One sentence for the end of an "unknown name" error: the likely name, or else the known ones. */
export const hint = (name: string, known: Iterable<string>): string => {
  const names = [...known]
  const likely = closest(name, names)
  if (likely !== undefined) return `Did you mean ${JSON.stringify(likely)}?`
  if (names.length === 0) return "There are none."
  const listed = names.slice(0, MAX_LISTED).map((each) => JSON.stringify(each))
  return `Known: ${listed.join(", ")}${names.length > MAX_LISTED ? ", …" : ""}.`
}

/** Why `name` cannot name an external state, or `undefined` if it can. */
export const externalStateProblem = (name: string): string | undefined => {
  if (name === "") return "is empty"
  if (!name.startsWith("/")) return `must start with "/", as in ${JSON.stringify(`/${name}`)}`
  if (name.endsWith("/")) return 'must not end with "/"'
  if (name.includes("//")) return 'must not contain "//"'
  return undefined
}

/** Whether `id` can name a stream, computation, resource, source or sink. */
export const isId = (id: string): boolean => /^[0-9A-Za-z_-]+$/.test(id)
