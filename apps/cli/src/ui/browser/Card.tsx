import type { ComponentChildren, JSX } from "preact"
import { useId } from "preact/hooks"

interface Props {
  readonly title: string
  readonly class?: string | undefined
  /** Goes beside the title. */
  readonly aside?: ComponentChildren
  readonly children: ComponentChildren
}

export const Card = ({ title, class: kind = "", aside, children }: Props): JSX.Element => {
  const id = useId()
  return (
    <section class={`card ${kind}`} aria-labelledby={id}>
      <div class="card-head">
        <h2 id={id}>{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  )
}
