/** The client's services over the HTTP API, version 4, with binary YSON. */
import * as Context from "effect/Context"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Redacted from "effect/Redacted"
import type * as Scope from "effect/Scope"
import * as Cypress from "./Cypress.ts"
import * as Queues from "./Queues.ts"
import * as Tables from "./Tables.ts"
import * as Transactions from "./Transactions.ts"
import type { YtError } from "./YtError.ts"
import { makeCypress } from "./internal/cypress.ts"
import { makeHttpDriver } from "./internal/http/httpDriver.ts"
import { loadSettings } from "./internal/http/settings.ts"
import { makeKeyCheck } from "./internal/keyCheck.ts"
import { makeQueues } from "./internal/queues.ts"
import { makeTables } from "./internal/tables.ts"
import { makeTransactions } from "./internal/transactions.ts"

/** `make` reads the environment, and fails with "Invalid" at a value that it cannot use. */
export interface Options {
  /** `host`, `host:port`, or a URL with `http` (the default) or `https`. The default is `YT_PROXY`. */
  readonly proxy?: string | undefined
  /** The default is `YT_TOKEN`, then the file at `YT_TOKEN_PATH`, then `~/.yt/token`. `null` sends no token. */
  readonly token?: Redacted.Redacted<string> | null | undefined
  /** Whether rows and transactions go to the data proxies that `/hosts` lists. The default is true. */
  readonly discovery?: boolean | undefined
  /** The role of those proxies. The default is the cluster's. */
  readonly proxyRole?: string | undefined
  /** PEM certificates to trust, in place of Node's. */
  readonly ca?: string | ReadonlyArray<string> | undefined
  /** Whether to gzip large requests and accept gzipped replies. The default is true. */
  readonly compression?: boolean | undefined
  /** The default is 5 seconds. */
  readonly connectTimeout?: Duration.Input | undefined
  /** The longest wait for a reply to begin, and for each further piece of it. The default is one minute. */
  readonly requestTimeout?: Duration.Input | undefined
  /** Applies only where a repeat is safe. Delays double, with jitter. */
  readonly retry?:
    | {
        /** Counts the first one. The default is 6. */
        readonly attempts?: number | undefined
        /** The default is 100 milliseconds. */
        readonly baseDelay?: Duration.Input | undefined
        /** The default is 5 seconds. */
        readonly maxDelay?: Duration.Input | undefined
        /** No attempt begins later than this after the first. The default is 15 seconds. */
        readonly within?: Duration.Input | undefined
      }
    | undefined
  /** The size of one request of a lookup or a write. */
  readonly split?:
    | {
        /** The default is 50,000. */
        readonly rows?: number | undefined
        /** A part ends with the row that reaches this size. The default is 16 MiB. */
        readonly bytes?: number | undefined
      }
    | undefined
}

/** The services of one cluster. */
export interface Client {
  /** The configured address, such as `https://proxy.example.com`. */
  readonly proxy: string
  readonly cypress: Cypress.Service
  readonly tables: Tables.Service
  readonly queues: Queues.Service
  readonly transactions: Transactions.Service
}

/** Sends nothing until the first command. Closing the scope closes the connections. */
export const make = (options: Options = {}): Effect.Effect<Client, YtError, Scope.Scope> =>
  Effect.gen(function* () {
    const settings = yield* loadSettings(options)
    const driver = yield* makeHttpDriver(settings)
    const cypress = makeCypress(driver.execute)
    const { transactions, router } = makeTransactions(driver, settings.retry)
    return {
      proxy: settings.address.origin,
      cypress,
      tables: makeTables(driver, router, makeKeyCheck(cypress), settings.split),
      queues: makeQueues(driver, router, cypress, settings.split),
      transactions,
    }
  })

/** The four services of `make`. */
export const layer = (
  options?: Options,
): Layer.Layer<Cypress.Cypress | Tables.Tables | Queues.Queues | Transactions.Transactions, YtError> =>
  Layer.effectContext(
    Effect.map(make(options), (client) =>
      Context.make(Cypress.Cypress, client.cypress).pipe(
        Context.add(Tables.Tables, client.tables),
        Context.add(Queues.Queues, client.queues),
        Context.add(Transactions.Transactions, client.transactions),
      ),
    ),
  )
