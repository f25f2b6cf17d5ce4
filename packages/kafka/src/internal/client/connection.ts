// How to reach a cluster. `Kafka` exports these.
import type * as Duration from "effect/Duration"
import type * as Redacted from "effect/Redacted"

/** Certificates and keys are PEM text. */
export interface Tls {
  /** Replaces the authorities that Node trusts. */
  readonly ca?: string | undefined
  /** With `key`, for a broker that asks for the client's certificate. */
  readonly certificate?: string | undefined
  readonly key?: Redacted.Redacted<string> | undefined
}

/** Without `tls`, `PLAIN` sends the password in the clear. */
export interface Sasl {
  readonly mechanism: "PLAIN" | "SCRAM-SHA-256" | "SCRAM-SHA-512"
  readonly username: string
  readonly password: Redacted.Redacted<string>
}

/** The sources and sinks of a process that have equal ones share their connections. */
export interface Connection {
  /** Each is `host:port`, or a host alone for port 9092. */
  readonly brokers: ReadonlyArray<string>
  /** Turns TLS on, even if empty. The broker's certificate is always checked. */
  readonly tls?: Tls | undefined
  readonly sasl?: Sasl | undefined
  /** By default `weir`. */
  readonly clientId?: string | undefined
  /** How long to try for the first answer; by default 30 seconds. After that, an outage is waited out. */
  readonly startTimeout?: Duration.Input | undefined
}
