import type { JSX } from "preact"
import type { Column } from "../../protocol.ts"

interface Props {
  readonly columns: ReadonlyArray<Column>
  readonly onLookUp: (key: ReadonlyArray<string>) => void
}

export const KeyForm = ({ columns, onLookUp }: Props): JSX.Element => {
  const onSubmit = (event: JSX.TargetedSubmitEvent<HTMLFormElement>): void => {
    event.preventDefault()
    onLookUp(new FormData(event.currentTarget).getAll("key") as Array<string>)
  }
  return (
    <form role="search" aria-label="Look up by key" onSubmit={onSubmit}>
      {columns
        .filter(({ role }) => role === "key")
        .map(({ name, type }) => (
          <label key={name}>
            {name}
            <input name="key" placeholder={type} autocomplete="off" autocapitalize="off" spellcheck={false} />
          </label>
        ))}
      <button class="primary">Look up</button>
    </form>
  )
}
