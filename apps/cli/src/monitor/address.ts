// Where the server listens, and by which names it may be called.
import { isIP } from "node:net"
import * as Effect from "effect/Effect"
import { CommandError } from "../CommandError.ts"

export interface Address {
  readonly host: string
  readonly port: number
}

export const DEFAULT_ADDRESS: Address = { host: "127.0.0.1", port: 4680 }

const HOST = String.raw`(?:\[(?<v6>[\da-f:.]+)\]|(?<name>[\w.-]+))`
const LISTEN = new RegExp(String.raw`^(?:${HOST}:)?(?<port>\d{1,5})$`, "i")
const HOST_HEADER = new RegExp(String.raw`^${HOST}(?::\d{1,5})?$`, "i")

export const parseAddress = (text: string): Effect.Effect<Address, CommandError> => {
  const parts = LISTEN.exec(text)?.groups
  if (parts !== undefined && Number(parts.port) <= 65_535)
    return Effect.succeed({ host: parts.v6 ?? parts.name ?? DEFAULT_ADDRESS.host, port: Number(parts.port) })
  const message = `--listen takes PORT or HOST:PORT, such as 4680, 0.0.0.0:4680 or [::1]:4680, not ${JSON.stringify(text)}.`
  return Effect.fail(new CommandError({ message, exitCode: 2 }))
}

export const formatAddress = ({ host, port }: Address): string => `${isIP(host) === 6 ? `[${host}]` : host}:${port}`

export const isLoopback = (ip: string): boolean => ip === "::1" || /^(::ffff:)?127\./.test(ip)

/** The host of `HOST` or `HOST:PORT`, in lower case. */
export const hostName = (text: string): string | undefined => {
  const parts = HOST_HEADER.exec(text)?.groups
  return (parts?.v6 ?? parts?.name)?.toLowerCase()
}

/**
 * A foreign site can point its own name at this machine, and a browser would then let it read the answers. It cannot do
 * so with an IP address, with `localhost`, or with a name that the user has given.
 */
export const isOwnHost = (header: string | undefined, names: ReadonlyArray<string>): boolean => {
  const host = hostName(header ?? "")
  return host !== undefined && (isIP(host) !== 0 || host === "localhost" || names.includes(host))
}
