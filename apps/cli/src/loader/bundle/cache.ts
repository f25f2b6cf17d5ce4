// Keeps the bundle between runs. It is code that will run, so it stays where only this user can have written it.
import { createHash } from "node:crypto"
import Fs from "node:fs"
import { homedir } from "node:os"
import { dirname, isAbsolute, join } from "node:path"
import { deserialize, serialize } from "node:v8"

/** When each file that went into the bundle last changed. */
export type Stamps = Record<string, number | undefined>

export interface Cached {
  readonly source: string
  readonly stamps: Stamps
  /** V8's compiled form of the source. */
  readonly cachedData?: Buffer
}

const MAX_AGE_MILLIS = 30 * 24 * 3600 * 1000

const WRITABLE_BY_OTHERS = 0o022
const STICKY = 0o1000

/** Unlike the time of modification, this one cannot be set by a tool that unpacks or copies files. */
export const stampOf = (path: string): number | undefined => Fs.statSync(path, { throwIfNoEntry: false })?.ctimeMs

/** Whether no other user can replace what this one has put in the folder. A sticky one, such as /tmp, ensures that. */
const isSafe = (folder: string): boolean => {
  const { uid, mode } = Fs.statSync(folder)
  const isGuarded = (uid === 0 || uid === process.getuid?.()) && (!(mode & WRITABLE_BY_OTHERS) || !!(mode & STICKY))
  return isGuarded && (dirname(folder) === folder || isSafe(dirname(folder)))
}

/** Gives the folder's real path, and makes it if need be. It throws before it would write in an unsafe place. */
const safeFolder = (path: string): string => {
  if (!Fs.existsSync(path)) {
    safeFolder(dirname(path))
    Fs.mkdirSync(path, { recursive: true, mode: 0o700 })
  }
  const real = Fs.realpathSync.native(path)
  if (!isSafe(real)) throw new Error(`Another user can write to ${real}.`)
  return real
}

/** One for each installation of the command and of Effect, and each version of Node. It throws if there is no place for it. */
export const cacheFile = (): string => {
  const given = process.env.XDG_CACHE_HOME ?? ""
  const folder = safeFolder(join(isAbsolute(given) ? given : join(homedir(), ".cache"), "weir"))
  if (Fs.statSync(folder).mode & WRITABLE_BY_OTHERS) throw new Error(`Another user can write to ${folder}.`)
  Fs.accessSync(folder, Fs.constants.W_OK)
  const key = createHash("sha256").update(`${import.meta.url} ${import.meta.resolve("effect")} ${process.version}`)
  return join(folder, `${key.digest("hex").slice(0, 32)}.bundle`)
}

/** Gives nothing if the file is missing, cut short or out of date. */
export const read = (file: string): Cached | undefined => {
  try {
    const cached = deserialize(Fs.readFileSync(file)) as Cached
    return Object.entries(cached.stamps).every(([path, stamp]) => stampOf(path) === stamp) ? cached : undefined
  } catch {
    return undefined
  }
}

/** Also deletes old bundles, whose installations may be gone. A failure only makes the next start slower. */
export const write = (file: string, cached: Cached): void => {
  const draft = `${file}.${process.pid}`
  try {
    Fs.writeFileSync(draft, serialize(cached), { mode: 0o600, flag: "wx", flush: true })
    Fs.renameSync(draft, file)
    for (const name of Fs.readdirSync(dirname(file)).filter((each) => each.includes(".bundle"))) {
      const other = join(dirname(file), name)
      if (Fs.statSync(other).mtimeMs < Date.now() - MAX_AGE_MILLIS) Fs.rmSync(other)
    }
  } catch {
    Fs.rmSync(draft, { force: true })
  }
}
