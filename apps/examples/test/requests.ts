// The test data of both request examples.
import fc from "fast-check"

const TOTALS = new Map([
  [1844674407370955161n, 554],
  [3689348814741910322n, 234],
  [5534023222112865483n, 334],
  [7378697629483820644n, 651],
  [9223372036854775805n, 425],
  [11068046444225730966n, 442],
  [12912720851596686127n, 323],
  [14757395258967641288n, 233],
  [16602069666338596449n, 756],
  [18446744073709551610n, 524],
])

export const expectedTotals = [...TOTALS].map(([key, total_length]) => ({ key: { key }, value: { total_length } }))

/** Each total as random words, empty ones included. */
export const events = [...TOTALS].flatMap(([key, total]) => {
  const cuts = [0, 0, ...fc.sample(fc.nat(total), 30), total].sort((left, right) => left - right)
  return cuts.slice(1).map((cut, index) => ({ key, data: "x".repeat(cut - cuts[index]) }))
})
