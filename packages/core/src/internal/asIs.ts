// Most values are their own cells. For those, a generated codec tests the value in line, which saves the calls through
// the column's functions that all columns share and that V8 therefore cannot inline.
import * as Limits from "../Limits.ts"
import * as UnixTime from "../UnixTime.ts"

/** Source text that is true only if `x` is both a valid value of the column and its cell. It holds no user's text. */
export type Test = string

const integerIn = (least: number, most: number): Test =>
  `Number.isInteger(x) && x >= ${least} && x <= ${most} && (x !== 0 || 1 / x > 0)`

export const TESTS = {
  int64: integerIn(Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER),
  uint64: integerIn(0, Number.MAX_SAFE_INTEGER),
  time: integerIn(0, UnixTime.max),
  double: `typeof x === "number"`,
  boolean: `typeof x === "boolean"`,
  string: `typeof x === "string" && x.length < ${Math.floor(Limits.valueBytes / 3)} && x.isWellFormed()`,
} satisfies Record<string, Test>

/** By a column's `decode` or `encode`, so that a column which is made from another and replaces them has none. */
const tests = new WeakMap<object, Test>()

/** Records that a column's two functions take and give values that pass `test` as they are. */
export const markAsIs = <C extends { readonly decode: object; readonly encode: object }>(test: Test, column: C): C => {
  // A string that is a cell has been checked already.
  tests.set(column.decode, test === TESTS.string ? `typeof x === "string"` : test)
  tests.set(column.encode, test)
  return column
}

/** Gives `copy` the tests of `column`, from which it differs only for null. */
export const copyAsIs = <C extends { readonly decode: object; readonly encode: object }>(
  column: { readonly encode: object },
  copy: C,
): C => (tests.has(column.encode) ? markAsIs(tests.get(column.encode)!, copy) : copy)

/** Source text for `name(argument)`, where `name` is bound to `convert`. It may assign to a variable `x`. */
export const callText = (convert: object, name: string, argument: string): string =>
  tests.has(convert) ? `(x = ${argument}, ${tests.get(convert)} ? x : ${name}(x))` : `${name}(${argument})`
