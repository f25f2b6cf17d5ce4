// The stream under one of the driver's connections. Weir opens it itself, because the driver can neither bind a login to
// TLS, nor show a warning, nor tell that a connection has gone quiet.
import * as PgProtocol from "@effect/sql-pg/PgProtocol"
import { randomBytes } from "node:crypto"
import { once } from "node:events"
import * as Net from "node:net"
import { Duplex } from "node:stream"
import * as Tls from "node:tls"
import type { Address } from "./Address.ts"
import { insecure, Login } from "./Login.ts"

const KEEP_ALIVE_MILLIS = 10_000
const QUIET_MILLIS = 4000

type Done = (error?: Error | null) => void

export class Transport extends Duplex {
  /** Goes in front of each statement. It finds the session in `pg_stat_activity` even behind a pooler. */
  readonly tag = `/* weir ${randomBytes(6).toString("hex")} */ `
  /** Whether no byte has moved, either way, for some seconds. */
  isQuiet = false
  isInUse = false
  /** Hears what the server sends. */
  onReply: ((chunk: Buffer) => void) | undefined
  readonly #address: Address
  readonly #opened: Promise<void>
  #socket: Net.Socket
  #login: Login | undefined

  constructor(address: Address) {
    super()
    this.#address = address
    const { host, port } = address
    this.#socket = this.#own(
      host.startsWith("/")
        ? Net.connect({ path: `${host}/.s.PGSQL.${port}` })
        : Net.connect({ host, port, noDelay: true, keepAlive: true, keepAliveInitialDelay: KEEP_ALIVE_MILLIS }),
    )
    this.#opened = this.#open().catch((error: Error) => void this.destroy(error))
  }

  /** The id that the server or the pooler gave the session, once it is logged in. */
  get processId(): number | undefined {
    return this.#login?.isDone ? (this.#login.processId ?? 0) : undefined
  }

  override _read(): void {
    this.#socket.resume()
  }

  override _write(chunk: Buffer, _: BufferEncoding, done: Done): void {
    this.isQuiet = false
    if (this.#login !== undefined) this.#socket.write(chunk, done)
    else void this.#opened.then(() => (this.destroyed ? done() : this.#socket.write(chunk, done)))
  }

  override _final(done: Done): void {
    this.#socket.end(done)
  }

  override _destroy(error: Error | null, done: Done): void {
    this.#socket.destroy()
    done(error)
  }

  #own<S extends Net.Socket>(socket: S): S {
    socket.on("error", (error) => this.destroy(error)).on("close", () => this.destroy())
    return socket
  }

  async #open(): Promise<void> {
    const { tls, tlsIsDirect } = this.#address
    await once(this.#socket, "connect")
    if (tls !== undefined && (tlsIsDirect || (await this.#askForTls()))) {
      const protocols = tlsIsDirect ? { ALPNProtocols: ["postgresql"] } : {}
      this.#socket = this.#own(Tls.connect({ ...tls, ...protocols, socket: this.#socket }))
      await once(this.#socket, "secureConnect")
    }
    const login = (this.#login = new Login(this.#address, this.#socket))
    this.#socket.setTimeout(QUIET_MILLIS).on("timeout", () => (this.isQuiet = true))
    this.#socket.on("data", (chunk: Buffer) => {
      this.isQuiet = false
      this.onReply?.(chunk)
      try {
        this.push(login.isDone ? chunk : login.read(chunk))
      } catch (error) {
        this.destroy(error as Error)
      }
    })
  }

  async #askForTls(): Promise<boolean> {
    this.#socket.write(PgProtocol.encodeSslRequest())
    const reply = String((await once(this.#socket, "data"))[0])
    if (reply !== "S" && reply !== "N") throw new Error("the server did not answer the request for TLS with yes or no")
    if (reply === "N" && !this.#address.tlsIsOptional) throw insecure("The server does not support TLS")
    return reply === "S"
  }
}
