import { readFileSync } from "node:fs"
import { inspect } from "node:util"
import { Redacted } from "effect"
import { describe, expect, it } from "vitest"
import type { Kafka } from "../src/index.ts"
import { kafka, noKafka } from "./broker.ts"
import { contentOf, numbered, openSink, openSource } from "./driving.ts"

const { env } = kafka

const tls = () => ({ ca: readFileSync(env.WEIR_KAFKA_CERTIFICATE, "utf8") })

const sasl = (mechanism: Kafka.Sasl["mechanism"], password = env.WEIR_KAFKA_PASSWORD) => ({
  mechanism,
  username: env.WEIR_KAFKA_USER,
  password: Redacted.make(password),
})

const failureOf = (connection: Kafka.Connection): Promise<string> =>
  openSource("any", { connection }).then(
    () => "no failure",
    (error) => inspect(error, { depth: 20 }),
  )

describe.skipIf(noKafka)("a connection to Kafka", () => {
  it.each<[string, () => Kafka.Connection]>([
    ["TLS", () => ({ brokers: [env.WEIR_KAFKA_TLS], tls: tls() })],
    ["SCRAM-SHA-256", () => ({ brokers: [env.WEIR_KAFKA_SASL], sasl: sasl("SCRAM-SHA-256") })],
    ["PLAIN over TLS", () => ({ brokers: [env.WEIR_KAFKA_SASL_TLS], tls: tls(), sasl: sasl("PLAIN") })],
    ["SCRAM-SHA-512 over TLS", () => ({ brokers: [env.WEIR_KAFKA_SASL_TLS], tls: tls(), sasl: sasl("SCRAM-SHA-512") })],
  ])("writes and reads with %s", async (_, make) => {
    const [topic, connection] = [await kafka.topic(), make()]
    await (await openSink(topic, { connection })).publish(numbered(1, 2))
    expect(await contentOf(topic, { connection })).toEqual([[1], [2]])
  })

  it.each(["PLAIN", "SCRAM-SHA-512"] as const)("reports a wrong %s password without showing it", async (mechanism) => {
    const failure = await failureOf({ brokers: [env.WEIR_KAFKA_SASL], sasl: sasl(mechanism, "not-this-one") })
    expect(failure).toContain("refused the SASL user, password or mechanism")
    expect(failure).not.toContain("not-this-one")
  })

  it("refuses a certificate that it does not trust", async () => {
    expect(await failureOf({ brokers: [env.WEIR_KAFKA_TLS], tls: {} })).toMatch(/TLS with .* failed: self-signed/)
  })

  it.each(["WEIR_KAFKA_TLS", "WEIR_KAFKA_SASL"])("gives up on %s in plain text, with advice", async (listener) => {
    expect(await failureOf({ brokers: [env[listener]], startTimeout: "200 millis" })).toContain("needs TLS or SASL")
  })

  it("tries the next broker of the list", async () => {
    const connection = { brokers: [env.WEIR_KAFKA_TLS, kafka.address] }
    expect(await contentOf(await kafka.topic(), { connection })).toEqual([])
  })
})
