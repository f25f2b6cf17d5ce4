// The libraries' messages name options, layers and functions. Someone at the command line needs flags and commands.

/** The options that have a flag of the same name, in kebab case. */
export const OPTIONS_WITH_FLAGS: ReadonlyArray<string> = [
  "badRows",
  "batchSize",
  "createTables",
  "futureLimit",
  "leaveOpen",
  "share",
  "standby",
  "threads",

  "dateOrder",
  "decimal",
  "encoding",
  "follow",
  "format",
  "headerLine",
  "quotes",
  "timeUnit",
  "trim",
]

/** The same for the other commands. */
const OTHER_OPTIONS: ReadonlyArray<string> = ["convert", "from", "id", "only", "reopen"]

const FUNCTIONS = new Map([
  ["Changes.diff", '"weir diff"'],
  ["Changes.dropTable", '"weir table drop"'],
  ["Changes.reset", '"weir reset"'],
  ["Engine.createTables", '"weir table create"'],
  ["Engine.migrateTables", '"weir table migrate"'],
  ["Source.layer", "--input"],
  ["Sink.layer", "--output"],
])

/** Messages put users' data in double quotes. It is matched whole, so that nothing inside it is taken for a phrase. */
const QUOTED = /"(?:[^"\\\n]|\\.)*"/
/** Such as: the `leaveOpen` option, or: the `badRows: "deadLetter"` option. */
const OPTION = /\b[Tt]he `(?<option>\w+)(?:: "?(?<value>[\w.-]+)"?)?` option\b/
/** Such as `Engine.migrateTables`, or `Source.layer("payment", …)`. */
const FUNCTION = /`(?<name>\w+\.\w+)(?:\("(?<stream>[\w/-]+)", …\))?`/

const PHRASES = new RegExp([QUOTED, OPTION, FUNCTION].map(({ source }) => source).join("|"), "g")

const kebabCase = (name: string): string => name.replaceAll(/(?<=[a-z])[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)

const translate = ({ option, value, name, stream }: Partial<Record<string, string>>): string | undefined => {
  if (option !== undefined && [...OPTIONS_WITH_FLAGS, ...OTHER_OPTIONS].includes(option) && value !== "false") {
    return `--${kebabCase(option)}${value === undefined || value === "true" ? "" : ` ${kebabCase(value)}`}`
  }
  const command = name === undefined ? undefined : FUNCTIONS.get(name)
  return command === undefined || stream === undefined ? command : `${command} ${stream}=FILE`
}

/** Rewrites a library's message for the command line. Quoted text stays as it is, as does what has no flag. */
export const withFlags = (message: string): string =>
  message.includes("`") ? message.replaceAll(PHRASES, (phrase, ...rest) => translate(rest.at(-1)) ?? phrase) : message
