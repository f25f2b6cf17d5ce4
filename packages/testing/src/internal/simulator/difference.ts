// Compares two lists of lines, and says briefly how they differ.

const MAX_SHOWN = 3

/** The lines of `lines` that `others` lacks, with repeats counted. */
const without = (lines: ReadonlyArray<string>, others: ReadonlyArray<string>): Array<string> => {
  const counts = new Map<string, number>()
  for (const line of others) counts.set(line, (counts.get(line) ?? 0) + 1)
  return lines.filter((line) => {
    const count = counts.get(line) ?? 0
    counts.set(line, count - 1)
    return count <= 0
  })
}

const listed = (label: string, lines: ReadonlyArray<string>): Array<string> => [
  ...lines.slice(0, MAX_SHOWN).map((line) => `  ${label}: ${line}`),
  ...(lines.length > MAX_SHOWN ? [`  ${label}: ${lines.length - MAX_SHOWN} more`] : []),
]

/** What each side alone has, or nothing if they agree. */
export const difference = (
  [leftName, left]: readonly [string, ReadonlyArray<string>],
  [rightName, right]: readonly [string, ReadonlyArray<string>],
  { inOrder }: { readonly inOrder: boolean },
): string | undefined => {
  const at = left.findIndex((line, index) => line !== right[index])
  if (at < 0 && left.length === right.length) return undefined
  const lines = [
    ...listed(`only ${leftName}`, without(left, right)),
    ...listed(`only ${rightName}`, without(right, left)),
  ]
  if (lines.length > 0) return lines.join("\n")
  return inOrder
    ? `  number ${at + 1} ${leftName}: ${left[at]}\n  number ${at + 1} ${rightName}: ${right[at]}`
    : undefined
}
