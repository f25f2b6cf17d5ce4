// Checks what a server sends at start-up against the URL's settings, before the driver sees it and sends a password.
import * as PgProtocol from "@effect/sql-pg/PgProtocol"
import * as Redacted from "effect/Redacted"
import type { Socket } from "node:net"
import { TLSSocket } from "node:tls"
import type { Address } from "./Address.ts"
import { BoundScram, MECHANISM } from "./BoundScram.ts"
import { INSECURE } from "./failures.ts"

export const insecure = (message: string): Error => Object.assign(new Error(message), { code: INSECURE })

const UNBOUND = "channel_binding is require, and the server does not offer SCRAM with channel binding over TLS"

const textOf = (bytes: Uint8Array): string => Buffer.from(bytes).toString()

/** The tag and the length in front of a message. The length counts itself, but not the tag. */
const HEADER_BYTES = 5
const MAX_MESSAGE_BYTES = 1024 ** 2

export class Login {
  isDone = false
  processId: number | undefined
  readonly #address: Address
  readonly #socket: Socket
  readonly #parser = PgProtocol.makeParser()
  #unread: Buffer = Buffer.alloc(0)
  #method = "none"
  #scram: BoundScram | undefined
  #isBound = false

  constructor(address: Address, socket: Socket) {
    this.#address = address
    this.#socket = socket
  }

  /** Gives the bytes that are for the driver. Throws if the server is not to be used. */
  read(chunk: Buffer): Buffer {
    const passed: Array<Buffer> = []
    this.#unread = Buffer.concat([this.#unread, chunk])
    while (!this.isDone && this.#unread.length >= HEADER_BYTES) {
      const size = 1 + this.#unread.readUInt32BE(1)
      if (size < HEADER_BYTES || size > MAX_MESSAGE_BYTES)
        throw new Error("the server does not speak PostgreSQL's protocol")
      if (this.#unread.length < size) break
      const bytes = this.#unread.subarray(0, size)
      this.#unread = this.#unread.subarray(size)
      const [message] = this.#parser.push(bytes)
      if (this.#bind(message)) continue
      this.#check(message)
      passed.push(bytes)
    }
    return Buffer.concat(this.isDone ? [...passed, this.#unread] : passed)
  }

  /** Gives whether the message was part of a login with channel binding, which the driver must not see. */
  #bind(message: PgProtocol.BackendMessage): boolean {
    const { channelBinding, password } = this.#address
    const socket = this.#socket
    if (message._tag === "AuthenticationSASL") {
      const isOffered = message.mechanisms.includes(MECHANISM) && socket instanceof TLSSocket
      if (channelBinding === "disable" || !isOffered) return false
      if (password === undefined) throw insecure("the server asks for a password. Give it in the URL or in PGPASSWORD")
      this.#allow("scram-sha-256")
      this.#scram = new BoundScram(Redacted.value(password), socket.getPeerCertificate().raw)
      const initialResponse = Buffer.from(this.#scram.greeting())
      socket.write(PgProtocol.encodeSASLInitialResponse({ mechanism: MECHANISM, initialResponse }))
    } else if (this.#scram !== undefined && message._tag === "AuthenticationSASLContinue") {
      const answer = this.#scram.answer(textOf(message.data))
      if (answer === undefined) throw insecure("the server's SCRAM challenge is not valid")
      socket.write(PgProtocol.encodeSASLResponse({ data: Buffer.from(answer) }))
    } else if (this.#scram !== undefined && message._tag === "AuthenticationSASLFinal") {
      this.#isBound = this.#scram.isServerProof(textOf(message.data))
    } else return false
    return true
  }

  #check(message: PgProtocol.BackendMessage): void {
    if (message._tag === "AuthenticationCleartextPassword") this.#allowUnbound("password")
    else if (message._tag === "AuthenticationMD5Password") this.#allowUnbound("md5")
    else if (message._tag === "AuthenticationSASL") this.#allowUnbound("scram-sha-256")
    else if (message._tag === "BackendKeyData") this.processId = message.pid
    else if (message._tag === "ParameterStatus" && message.value === "on") this.#checkTarget(message.name)
    else if (message._tag === "ReadyForQuery") {
      if (this.#scram === undefined) this.#allowUnbound(this.#method)
      else if (!this.#isBound) throw insecure("the server has not proved that it knows the password")
      this.isDone = true
    }
  }

  #checkTarget(setting: string): void {
    const { target } = this.#address
    const isUnfit =
      (setting === "in_hot_standby" && target !== "any") ||
      (setting === "default_transaction_read_only" && target === "read-write")
    if (isUnfit) throw new Error(`the server is read-only, and target_session_attrs is ${target}`)
  }

  #allowUnbound(method: string): void {
    if (this.#address.channelBinding === "require") throw insecure(UNBOUND)
    this.#allow(method)
  }

  #allow(method: string): void {
    if (!this.#address.authMethods.includes(method)) {
      throw insecure(`the server's way of logging in is "${method}", which require_auth does not allow`)
    }
    this.#method = method
  }
}
