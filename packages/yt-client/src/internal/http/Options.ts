import type * as Duration from "effect/Duration"
import type * as Redacted from "effect/Redacted"

/** How to reach a cluster. `YtHttp.make` fails with "Invalid" if a value here or in the environment is unusable. */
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
