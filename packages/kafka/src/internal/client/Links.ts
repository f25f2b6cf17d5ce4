import type { Connection, ConnectionOptions } from "@platformatic/kafka"
import * as Redacted from "effect/Redacted"
import type { Connection as ConnectionSettings } from "./connection.ts"
import { faultOfError } from "./clientErrors.ts"
import { Fault, refuse } from "./Fault.ts"
import type { Library } from "./library.ts"

export interface Broker {
  readonly host: string
  readonly port: number
}

/** Names one connection to each broker. A broker answers a connection's requests in order, so slow ones get their own. */
export interface Lane {
  readonly name: string
  /** How long the broker may hold a request back. */
  readonly holdMillis?: number
}

const REQUEST_MILLIS = 30_000

export const addressOf = ({ host, port }: Broker): string => `${host.includes(":") ? `[${host}]` : host}:${port}`

export const parseBroker = (text: string): Broker => {
  const [, name, bracketed, port = "9092"] = /^(?:([\w.-]+)|\[([\da-f:.]+)\])(?::(\d{1,5}))?$/i.exec(text) ?? []
  const host = name ?? bracketed
  if (host !== undefined && Number(port) > 0 && Number(port) < 65_536) return { host, port: Number(port) }
  return refuse(`A broker's address is HOST:PORT, not ${JSON.stringify(text.replace(/^.*@/s, "***@"))}.`)
}

export const connectionOptions = ({ tls, sasl }: ConnectionSettings): ConnectionOptions => ({
  ...(tls && { tls: { ca: tls.ca, cert: tls.certificate, key: tls.key && Redacted.value(tls.key) } }),
  ...(sasl && { sasl: { ...sasl, password: Redacted.value(sasl.password) } }),
})

interface Link {
  readonly connection: Connection
  readonly ready: Promise<void>
}

const drop = ({ connection }: Link): void => {
  connection.close(() => {})
  // Closing alone would wait for a broker that has stalled.
  connection.socket?.destroy()
}

/** A process's connections to one cluster. Each is made when it is first needed, and again after it has broken. */
export class Links {
  readonly #library: Library
  readonly #settings: ConnectionSettings
  readonly #links = new Map<string, Link>()
  /** The addresses that the user gave, and those that have worked. */
  readonly #familiar: Set<string>
  #isClosed = false

  constructor(library: Library, settings: ConnectionSettings) {
    this.#library = library
    this.#settings = settings
    this.#familiar = new Set(settings.brokers.map(parseBroker).map(addressOf))
  }

  /** Rejects with a `Fault`. */
  async request<A>(broker: Broker, lane: Lane, send: (connection: Connection) => Promise<A>): Promise<A> {
    if (this.#isClosed) throw new Fault({ message: "The connection to Kafka is closed." })
    const address = addressOf(broker)
    try {
      const { connection, ready } = this.#linkTo(broker, lane)
      await ready
      this.#familiar.add(address)
      return await send(connection)
    } catch (error) {
      const place = this.#familiar.has(address) ? address : `${address} (from the broker's advertised.listeners)`
      throw faultOfError(this.#library, place, error)
    }
  }

  close(): void {
    this.#isClosed = true
    this.#links.forEach(drop)
    this.#links.clear()
  }

  #linkTo(broker: Broker, { name, holdMillis = 0 }: Lane): Link {
    const key = `${addressOf(broker)} ${name}`
    const known = this.#links.get(key)
    if (known !== undefined && !["closed", "closing", "error"].includes(known.connection.status)) return known
    if (known !== undefined) drop(known)
    const connection = new this.#library.Connection(this.#settings.clientId ?? "weir", {
      ...connectionOptions(this.#settings),
      requestTimeout: REQUEST_MILLIS + holdMillis,
    })
    // Each request hears of the error by itself.
    connection.on("error", () => {})
    const link = { connection, ready: connection.connect(broker.host, broker.port) as Promise<void> }
    link.ready.catch(() => {
      drop(link)
      if (this.#links.get(key) === link) this.#links.delete(key)
    })
    this.#links.set(key, link)
    return link
  }
}
