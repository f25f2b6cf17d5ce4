/** How to reach a Kafka cluster, and the connectors that a spec names by class. Using them needs Node 22.22 or later. */
import { Connector } from "@weir/runtime"
import type * as Duration from "effect/Duration"
import * as Layer from "effect/Layer"
import type * as Redacted from "effect/Redacted"
import { atLeastOnceSinkClass, sinkClass, sourceClass } from "./internal/spec/classes.ts"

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

/** `json` and `yson` hold a whole row in a record's value. With `raw` the value is one string column. */
export type Format = "json" | "yson" | "raw"

/** Serves `TKafkaSource`, `TKafkaSink` and `TAtLeastOnceKafkaSink`. */
export const layerConnectors: Layer.Layer<never> = Layer.mergeAll(
  Connector.layerSource("NYT::NFlow::TKafkaSource", sourceClass),
  Connector.layerSink("NYT::NFlow::TKafkaSink", sinkClass),
  Connector.layerSink("NYT::NFlow::TAtLeastOnceKafkaSink", atLeastOnceSinkClass),
)
