import { ByteString, Yson } from "@weir/yson"
import { at, fail, notModelled, quote } from "../errors.ts"
import { show } from "../values.ts"

interface Step {
  readonly name: string
  /** False after `&`, which names a link itself. */
  readonly follow: boolean
}

export interface Path {
  readonly text: string
  /** Of a path that starts `#id`. */
  readonly id: string | undefined
  readonly steps: ReadonlyArray<Step>
  /** What follows `/@`: nothing for all attributes, or a name and the keys inside its value. */
  readonly attribute: ReadonlyArray<string> | undefined
}

const ROOT = /^(?:\/|#([0-9a-f-]+)&?)/
const STEP = /\/(@?)((?:\\x[0-9a-fA-F]{2}|\\[\\/@&*[{]|[^\\/@&*[{])*)(&?)/y

const unescape = (literal: string): string =>
  literal.replace(/((?:\\x..)+)|\\(.)/g, (_, hex: string | undefined, char: string) =>
    hex === undefined ? char : ByteString.fromBytes(Buffer.from(hex.replaceAll("\\x", ""), "hex")),
  )

export const escape = (name: string): string => name.replace(/[\\/@&*[{]/g, "\\$&")

export const parsePath = (text: string): Path => {
  const root = ROOT.exec(text) ?? fail(`The path ${quote(text)} starts with neither "/" nor "#"`)
  const steps: Array<Step> = []
  let attribute: Array<string> | undefined
  for (let offset = root[0].length; offset < text.length; offset = STEP.lastIndex) {
    if ("*[{".includes(text[offset])) notModelled(`"${text[offset]}" in the path ${quote(text)}`)
    STEP.lastIndex = offset
    const [, isAttribute, literal, ampersand] = STEP.exec(text) ?? []
    const isAllAttributes = isAttribute && literal === "" && STEP.lastIndex === text.length
    if (text[STEP.lastIndex] === "*") notModelled(`"*" in the path ${quote(text)}`)
    if ((!literal && !isAllAttributes) || (isAttribute && attribute !== undefined)) {
      fail(`The path ${quote(text)} is malformed at character ${offset + 1}`)
    }
    if (isAttribute) attribute = []
    if (attribute === undefined) steps.push({ name: unescape(literal!), follow: ampersand === "" })
    else if (!isAllAttributes) attribute.push(unescape(literal!))
  }
  return { text, id: root[1], steps, attribute }
}

const LEADING_ATTRIBUTES = /^<(?:"(?:\\.|[^"\\])*"|[^"])*?>(?=\s*[/#])/s

/** A path with attributes, which are on the YSON value or at the start of its text. */
export const parseRichPath = (value: Yson.Value): { path: Path; attributes: Yson.Dictionary } => {
  const text = Yson.withoutAttributes(value)
  if (typeof text !== "string") return fail(`A path is a string, not ${show(value)}`)
  const leading = LEADING_ATTRIBUTES.exec(text)?.[0] ?? ""
  const inner = at(`The path ${quote(text)}`, () => Yson.parseUnsafe(`${leading}#`))
  const attributes = [value, inner].flatMap((each) => (each instanceof Yson.Attributed ? [...each.attributes] : []))
  return { path: parsePath(text.slice(leading.length).trimStart()), attributes: new Map(attributes) }
}
