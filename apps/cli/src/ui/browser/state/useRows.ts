import { useEffect, useState } from "preact/hooks"
import type { Rows } from "../../protocol.ts"

/** A look-up, or a page, given by the cursors of all the pages up to it. */
export type Query = { readonly key: ReadonlyArray<string> } | { readonly cursors: ReadonlyArray<string> }

export const FIRST_PAGE: Query = { cursors: [] }

export interface Answer {
  readonly query: Query
  /** After an error it has the columns alone, if they were ever known. */
  readonly found: Rows | undefined
  readonly error?: string
}

const read = async (table: string, query: Query, signal: AbortSignal): Promise<Rows> => {
  const more =
    "key" in query ? query.key.map((text) => ["key", text]) : query.cursors.slice(-1).map((at) => ["after", at])
  const response = await fetch(`api/rows?${new URLSearchParams([["table", table], ...more])}`, { signal }).catch(() => {
    throw new Error("The run does not answer.")
  })
  if (!response.ok) throw new Error((await response.text()).trim() || `The server answers ${response.status}.`)
  return (await response.json()) as Rows
}

/** Reads again whenever `query` is a new object, or `isReady` turns true. The last answer stays until then. */
export const useRows = (table: string, query: Query, isReady: boolean): Answer | undefined => {
  const [answer, setAnswer] = useState<Answer>()
  useEffect(() => {
    if (!isReady) return undefined
    const request = new AbortController()
    read(table, query, request.signal).then(
      (found) => setAnswer({ query, found }),
      ({ message: error }: Error) => {
        if (request.signal.aborted) return
        setAnswer((last) => ({ query, error, found: last?.found && { ...last.found, rows: [], next: null } }))
      },
    )
    return () => request.abort()
  }, [table, query, isReady])
  return answer
}
