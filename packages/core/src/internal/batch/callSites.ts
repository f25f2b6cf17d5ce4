// Tells a forgotten Effect from one that was rightly left unrun, as under `Effect.when`. At run time the two look the
// same, so this reads the code at the place that made the Effect, and sees whether anything there takes its value.
// Whatever it cannot read or does not recognise counts as taken.

interface Frame {
  readonly text: string
  /** Unset for one of JavaScript's own functions. */
  readonly place: { readonly file: string; readonly line: number; readonly column: number } | undefined
}

const FRAME = /^\s*at (?:async )?(?:.*? \()?(.+):(\d+):(\d+)\)?$/

const frameOf = (text: string): Frame => {
  const [, file, line, column] = FRAME.exec(text) ?? []
  return { text, place: file === undefined ? undefined : { file, line: Number(line), column: Number(column) } }
}

const COMMENT_OR_STRING = /\/\/.*|\/\*[^]*?\*\/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\[^]|[^`\\])*`/g

/** Comments become spaces, and strings zeros, so that everything keeps its place. */
const withoutText = (code: string): string =>
  code.replace(COMMENT_OR_STRING, (text) => text.replace(/[^\n]/g, text.startsWith("/") ? " " : "0"))

const pathOf = (file: string): string =>
  file.startsWith("file:") ? process.getBuiltinModule("node:url").fileURLToPath(file) : file

const linesOf = (file: string): Array<string> => {
  try {
    return withoutText(process.getBuiltinModule("node:fs").readFileSync(pathOf(file), "utf8")).split("\n")
  } catch {
    return []
  }
}

/** Removes the bracketed part at the end of `code`. */
const beforeBrackets = (code: string): string => {
  for (let at = code.length - 1, depth = 0; at >= 0; at--) {
    if (")]}".includes(code[at])) depth++
    else if ("([{".includes(code[at]) && --depth === 0) return code.slice(0, at)
  }
  return ""
}

/** A word after which an expression must follow. */
const KEYWORD = /(?<![\w$.])(?:yield|return|throw|typeof|new|of|in|case)$/

const beforeName = (code: string): string => {
  let end = code.length
  while (end > 0 && /[\w$#]/.test(code[end - 1])) end--
  return code.slice(0, end)
}

/** `code` ends where a function's name begins. This removes the object before that name, as in `a.b(c).`. */
const beforeReceiver = (code: string): string => {
  let rest = code.trimEnd()
  while (rest.endsWith(".") && !rest.endsWith("...")) {
    rest = rest.slice(0, rest.endsWith("?.") ? -2 : -1).trimEnd()
    while (/[)\]!]/.test(rest.at(-1) ?? "")) rest = rest.endsWith("!") ? rest.slice(0, -1) : beforeBrackets(rest)
    rest = beforeName(rest).trimEnd()
  }
  return rest
}

type Fate = "dropped" | "returned" | "taken"

/** What becomes of the value of the call that follows `code`. */
const fateAfter = (code: string): Fate => {
  const end = beforeReceiver(code).slice(-200)
  if (/(?:=>|(?<![\w$.])return)$/.test(end)) return "returned"
  if (/(?<![\w$.])(?:case [^?:\n]*|(?:[;)]|\n)\s*default\s*):$/.test(end) && !/,\s*default\s*:$/.test(end))
    return "dropped"
  return /[\w$;{})\]]$|\+\+$|--$/.test(end) && !KEYWORD.test(end) ? "dropped" : "taken"
}

/** `name` is what the code must call there. A stack that does not match the file then shows nothing. */
const fateAt = ({ file, line, column }: NonNullable<Frame["place"]>, name: string | undefined): Fate => {
  const lines = linesOf(file)
  const [before, after] = [lines[line - 1]?.slice(0, column - 1) ?? "", lines[line - 1]?.slice(column - 1) ?? ""]
  const [called, bracket] = /^([\w$]+)\s*(\(?)/.exec(after)?.slice(1) ?? []
  const isUse = bracket === "(" || before.endsWith(".")
  if (called === undefined || called !== (name ?? called) || !isUse || /[\w$]$/.test(before)) return "taken"
  return fateAfter([...lines.slice(0, line - 1), before].join("\n"))
}

/** These call a function, and never run an Effect that it returns. */
const DROPS_RESULT = /^\s*at (?:(?:Array|Set|Map)\.forEach|(?:[\w$]+\.)?next) \(<anonymous>\)$/

/** These return what the function returns, in a list. */
const KEEPS_RESULT = /^\s*at Array\.(?:map|flatMap) \(<anonymous>\)$/

/**
 * `stack` begins with the method `name` that has made an Effect. Gives the place at which that Effect was dropped, if it
 * was. `isPiped` says that it became part of another Effect, which is all that a function can then have returned.
 */
export const placeOfDrop = (stack: string, name: string, isPiped: boolean): string | undefined => {
  const frames = stack
    .split("\n")
    .filter((line) => /^\s*at /.test(line))
    .slice(1)
    .map(frameOf)
  let last: string | undefined
  for (const { text, place } of frames) {
    if (place === undefined) {
      if (KEEPS_RESULT.test(text)) continue
      return DROPS_RESULT.test(text) ? last : undefined
    }
    const fate = fateAt(place, last === undefined ? name : undefined)
    if (fate === "taken" || (fate === "returned" && isPiped)) return undefined
    last = `${pathOf(place.file)}:${place.line}:${place.column}`
    if (fate === "dropped") return last
  }
  return undefined
}
