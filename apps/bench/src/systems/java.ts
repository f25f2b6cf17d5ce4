// Builds the Maven projects under `peers`.
import { createHash } from "node:crypto"
import { existsSync, readdirSync, readFileSync, renameSync } from "node:fs"
import { delimiter, join } from "node:path"
import { inBench, inRepository } from "../paths.ts"
import { run } from "../processes.ts"

const COPY_DEPENDENCIES = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"

const pomOf = (peer: string): string => inBench(`peers/${peer}/pom.xml`)

/** Runs `make` unless a folder was made from the same files before. */
const madeFrom = async (
  peer: string,
  files: ReadonlyArray<string>,
  make: (folder: string) => Promise<unknown>,
): Promise<string> => {
  const hash = files.reduce((sum, file) => sum.update(readFileSync(file)), createHash("sha256"))
  const folder = inRepository(`.cache/${peer}/${hash.digest("hex").slice(0, 16)}`)
  if (!existsSync(folder)) {
    await make(`${folder}.unfinished`)
    renameSync(`${folder}.unfinished`, folder)
  }
  return folder
}

/** Gives the class path. */
export const build = async (peer: string): Promise<string> => {
  const pom = pomOf(peer)
  const jars = await madeFrom(peer, [pom], (folder) =>
    run(["mvn", "--batch-mode", "--quiet", "--file", pom, COPY_DEPENDENCIES, `-DoutputDirectory=${folder}`]),
  )
  const sources = inBench(`peers/${peer}/src/main/java/bench`)
  const files = readdirSync(sources).map((name) => join(sources, name))
  const classes = await madeFrom(peer, [pom, ...files], (folder) =>
    run(["javac", "-proc:none", "-cp", join(jars, "*"), "-d", folder, ...files]),
  )
  return [classes, join(jars, "*")].join(delimiter)
}

/** The version that the project has as a property, and Java's. */
export const versionsOf = async (peer: string): Promise<string> => {
  const version = /<\w+\.version>(.*?)</.exec(readFileSync(pomOf(peer), "utf8"))![1]
  const [java] = /\S+ \S+/.exec((await run(["java", "--version"])).stdout)!
  return `${version}, ${java}`
}

export const assignments = (options: Record<string, string | number>): Array<string> =>
  Object.entries(options).map(([name, value]) => `${name}=${value}`)

export const quoted = (words: ReadonlyArray<string>): string => words.map((word) => `\`${word}\``).join(", ")
