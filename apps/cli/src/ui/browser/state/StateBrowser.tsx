import type { JSX } from "preact"
import { useState } from "preact/hooks"
import type { Live } from "../../protocol.ts"
import { Card } from "../Card.tsx"
import { size } from "../format.ts"
import type { RunState } from "../useLive.ts"
import { TableView } from "./TableView.tsx"

interface Props {
  readonly tables: Live["tables"]
  readonly runState: RunState
}

export const StateBrowser = ({ tables, runState }: Props): JSX.Element | null => {
  const [chosen, setChosen] = useState<string>()
  const table = tables.find(({ path }) => path === chosen) ?? tables.at(0)
  if (table === undefined) return null

  const picker = (
    <div class="picker">
      {table.size && <span class="muted">{size(table.size, "row")}</span>}
      <select aria-label="Table" value={table.path} onChange={({ currentTarget }) => setChosen(currentTarget.value)}>
        {tables.map(({ path }) => (
          <option key={path} value={path}>
            {path}
          </option>
        ))}
      </select>
    </div>
  )
  return (
    <Card title="State" class="state" aside={picker}>
      <TableView key={table.path} {...table} runState={runState} />
    </Card>
  )
}
