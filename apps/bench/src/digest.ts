import { createHash } from "node:crypto"
import { createReadStream, readdirSync } from "node:fs"
import { join } from "node:path"

const [NEWLINE, SPACE, QUOTE, COMMA, BACKSLASH, OPEN, CLOSE] = Buffer.from('\n ",\\{}')

const mix = (value: number): number => {
  const once = Math.imul(value ^ (value >>> 16), 0x85_eb_ca_6b)
  const twice = Math.imul(once ^ (once >>> 13), 0xc2_b2_ae_35)
  return twice ^ (twice >>> 16)
}

/**
 * The same for JSON Lines of flat objects that differ only in spaces, and in the order of rows and fields. It hashes
 * the bytes, since parsing ten million rows would take longer than some of the runs.
 */
const makeDigest = (): { add: (bytes: Buffer) => void; result: () => string } => {
  const state = { rows: 0, first: 0, second: 0, row: 0, field: 1, quoted: false, escaped: false }
  const add = (bytes: Buffer): void => {
    let { row, field, quoted, escaped } = state
    for (let index = 0; index < bytes.length; index++) {
      const byte = bytes[index]
      if (quoted) {
        quoted = escaped || byte !== QUOTE
        escaped = !escaped && byte === BACKSLASH
      } else if (byte === QUOTE) quoted = true
      else if (byte === SPACE || byte === OPEN) continue
      else if (byte === COMMA || byte === CLOSE) {
        row = (row + mix(field)) | 0
        field = 1
        continue
      } else if (byte === NEWLINE) {
        state.rows++
        state.first = (state.first + mix(row)) >>> 0
        state.second = (state.second + mix(~row)) >>> 0
        row = 0
        continue
      }
      field = Math.imul(field ^ byte, 0x01_00_01_93)
    }
    Object.assign(state, { row, field, quoted, escaped })
  }
  const result = (): string => {
    const unfinished = state.row !== 0 || state.field !== 1 ? " and part of one" : ""
    return `${state.rows} rows${unfinished}, digest ${state.first.toString(16)}-${state.second.toString(16)}`
  }
  return { add, result }
}

/** Reads all the files in a folder but the hidden ones, which is how Flink marks output that is not committed. */
const readFolder = async (folder: string, add: (bytes: Buffer) => unknown): Promise<void> => {
  for (const name of readdirSync(folder).filter((name) => !name.startsWith("."))) {
    for await (const bytes of createReadStream(join(folder, name), { highWaterMark: 1 << 20 })) add(bytes)
  }
}

export const digestOfFolder = async (folder: string): Promise<string> => {
  const digest = makeDigest()
  await readFolder(folder, digest.add)
  return digest.result()
}

/** The same only for outputs that are equal to the byte. */
export const exactDigestOfFolder = async (folder: string): Promise<string> => {
  const hash = createHash("sha256")
  await readFolder(folder, (bytes) => hash.update(bytes))
  return `SHA-256 ${hash.digest("hex").slice(0, 16)}`
}
