import type { JSX } from "preact"
import type { Column, Rows, Value } from "../../protocol.ts"
import { count } from "../format.ts"

/** Characters that are invisible, or that reorder the text around them, and bytes that are not UTF-8. */
const INVISIBLE = /([^\P{Cc}\n\t]|[\p{Cs}\p{Bidi_Control}\u200b\ufeff])/u

const alignment = ({ type }: Column): string => (/^(u?int\d+|double|float)$/.test(type) ? "number" : "")

const Text = ({ text, omitted }: Value): JSX.Element => (
  <>
    {text
      .split(INVISIBLE)
      .map((part, index) =>
        index % 2 === 0 ? part : <i key={index}>\u{part.charCodeAt(0).toString(16).padStart(4, "0")}</i>,
      )}
    {text === "" && <i>empty</i>}
    {omitted > 0 && <i>… and {count(omitted)} more characters</i>}
  </>
)

export const RowTable = ({ columns, rows }: Rows): JSX.Element => (
  <div class="scroller" tabIndex={0} role="group" aria-label="Rows">
    <table class="rows">
      <thead>
        <tr>
          {columns.map((column) => (
            <th key={column.name} scope="col" class={alignment(column)}>
              {column.name} <small>{column.role === "value" ? column.type : `${column.type}, ${column.role}`}</small>
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, line) => (
          <tr key={line}>
            {row.map((value, index) => (
              <td key={index} class={`${columns[index].role} ${alignment(columns[index])}`}>
                {value.kind === "null" ? <i>null</i> : <Text {...value} />}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  </div>
)
