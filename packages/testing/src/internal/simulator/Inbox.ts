// The rows that one reader of a stream, or its sink, is still owed in the replay.

export interface Owed {
  readonly line: string
  /** Unset where it depends on when the engine got to the row. */
  readonly eventMillis: number | undefined
  /** Whether it is within the lateness of its own partition, so that no merge may make it late. */
  readonly isOnTime: boolean
  /** The index of the history's entry that gave it. */
  readonly entry: number
}

/** The rows that came one way, such as from one partition, and how many of them may have been taken. */
interface Path {
  readonly lines: Array<string>
  next: number
}

/**
 * The history does not say how partitions and passthroughs were merged, so only the rows of one path have to stay in
 * order. Where several paths have an equal row next, the one that is taken may be any of them, and so all move on.
 */
export class Inbox {
  readonly #byLine = new Map<string, Array<Owed>>()
  readonly #paths = new Map<string, Path>()
  /** By line, how many more times paths have moved past it than it has been taken. */
  readonly #passed = new Map<string, number>()

  /** A row up to this event time that has not been taken, if there is one. */
  leftover(throughMillis: number): string | undefined {
    return [...this.#byLine.values()].flat().find(({ eventMillis = 0 }) => eventMillis <= throughMillis)?.line
  }

  add(pathName: string, owed: Owed): void {
    if (!this.#paths.has(pathName)) this.#paths.set(pathName, { lines: [], next: 0 })
    if (!this.#byLine.has(owed.line)) this.#byLine.set(owed.line, [])
    this.#paths.get(pathName)!.lines.push(owed.line)
    this.#byLine.get(owed.line)!.push(owed)
  }

  /** Gives nothing if no such row is owed. With no `eventMillis`, any time will do. */
  take(line: string, eventMillis?: number): Owed | undefined {
    const equal = this.#byLine.get(line) ?? []
    const index = equal.findIndex((owed) => eventMillis === undefined || owed.eventMillis === eventMillis)
    const found = index >= 0 ? index : equal.findIndex((owed) => owed.eventMillis === undefined)
    if (found < 0) return undefined
    if (equal.length === 1) this.#byLine.delete(line)
    return equal.splice(found, 1)[0]
  }

  /** For a row that was just taken: gives the earlier row of its path that it has overtaken, if there is one. */
  overtaken(line: string): string | undefined {
    const paths = [...this.#paths.values()]
    let passed = (this.#passed.get(line) ?? 0) - 1
    for (const path of paths) {
      if (path.lines[path.next] !== line) continue
      path.next++
      passed++
    }
    this.#passed.set(line, passed)
    if (passed >= 0) return undefined
    const { lines, next } = paths.find((path) => path.lines.includes(line, path.next))!
    return lines[next]
  }
}
