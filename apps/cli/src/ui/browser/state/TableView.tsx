import type { JSX } from "preact"
import { useEffect, useState } from "preact/hooks"
import type { Live } from "../../protocol.ts"
import { isActive, type RunState } from "../useLive.ts"
import { KeyForm } from "./KeyForm.tsx"
import { RowTable } from "./RowTable.tsx"
import { type Answer, FIRST_PAGE, type Query, useRows } from "./useRows.ts"

const describe = (answer: Answer | undefined): string => {
  if (answer === undefined) return "Not read yet."
  const { query, found, error } = answer
  if (error !== undefined) return ""
  const size = found?.rows.length ?? 0
  if ("key" in query) {
    if (size <= 1) return size === 0 ? "No row has that key." : "One row has that key."
    return found!.next === null ? `${size} rows have that key.` : `The first ${size} rows of that key.`
  }
  if (size === 0) return query.cursors.length === 0 ? "The table is empty." : "There are no more rows."
  return `Page ${query.cursors.length + 1}, in key order.`
}

interface PagerProps {
  readonly cursors: ReadonlyArray<string>
  readonly next: string | null
  readonly onChange: (query: Query) => void
}

const Pager = ({ cursors, next, onChange }: PagerProps): JSX.Element => (
  <>
    <button disabled={cursors.length === 0} onClick={() => onChange({ cursors: cursors.slice(0, -1) })}>
      Previous
    </button>
    <button disabled={next === null} onClick={() => onChange({ cursors: [...cursors, next!] })}>
      Next
    </button>
  </>
)

type Props = Live["tables"][number] & { readonly runState: RunState }

export const TableView = ({ path, size, runState }: Props): JSX.Element => {
  const isOpen = runState === "running"
  const [query, setQuery] = useState(FIRST_PAGE)
  const answer = useRows(path, query, isOpen)
  // Rows are not refreshed by themselves, but a table must not be shown as empty beside a count above zero.
  useEffect(() => {
    if (answer?.found?.rows.length === 0 && "cursors" in query) setQuery({ ...query })
  }, [size?.count])
  const shown = answer?.query ?? query
  return (
    <>
      <fieldset disabled={!isOpen}>
        {answer?.found && <KeyForm columns={answer.found.columns} onLookUp={(key) => setQuery({ key })} />}
      </fieldset>
      {answer?.error && <p role="alert">{answer.error}</p>}
      {answer?.found && <RowTable {...answer.found} />}
      <fieldset class="pager" disabled={!isOpen}>
        <p class="muted" aria-live="polite">
          {describe(answer)}
          {!isActive(runState) && " Without a run, use weir table scan or weir table get."}
        </p>
        <button onClick={() => setQuery({ ...query })}>Refresh</button>
        {"key" in shown ? (
          <button onClick={() => setQuery(FIRST_PAGE)}>All rows</button>
        ) : (
          <Pager cursors={shown.cursors} next={answer?.found?.next ?? null} onChange={setQuery} />
        )}
      </fieldset>
    </>
  )
}
