import { parseArgs, type ParseArgsConfig } from "node:util"

export const refuse = (message: string): never => {
  console.error(`error: ${message}`)
  process.exit(2)
}

export const parseFlags = <const Config extends ParseArgsConfig>(
  usage: string,
  config: Config,
): ReturnType<typeof parseArgs<Config>> => {
  if (process.argv.includes("--help")) {
    console.log(usage)
    process.exit(0)
  }
  try {
    return parseArgs(config)
  } catch (error) {
    return refuse(`${(error as Error).message}\n\n${usage}`)
  }
}

export const wholeNumber = (flag: string, text: string | undefined, least: number): number | undefined => {
  if (text === undefined) return undefined
  return /^\d+$/.test(text) && Number(text) >= least
    ? Number(text)
    : refuse(`--${flag} takes a whole number from ${least} up, not "${text}".`)
}

export const namesAmong = <Name extends string>(
  flag: string,
  given: ReadonlyArray<string>,
  known: ReadonlyArray<Name>,
): Array<Name> =>
  [...new Set(given)].map(
    (text) =>
      known.find((name) => name === text) ?? refuse(`--${flag} takes one of ${known.join(", ")}, not "${text}".`),
  )
