import type { Yson } from "@weir/yson"
import * as Data from "effect/Data"

/** What a caller can act on. "Failed" is all else, and there `find` gives the cluster's own codes. */
export type YtErrorReason =
  /** The token is missing or wrong. */
  | "Unauthenticated"
  | "AccessDenied"
  | "NoSuchPath"
  | "AlreadyExists"
  | "NotMounted"
  /** Another transaction wrote or locked the same row or node. Nothing was committed. */
  | "LockConflict"
  /** The transaction has ended or expired, or its proxy restarted. The command had no effect. */
  | "NoSuchTransaction"
  /** The consumer is not at `oldOffset`. */
  | "OffsetConflict"
  /** A newer session of the same producer has begun. */
  | "StaleProducer"
  /** An option, a row or a query is wrong, or passes a limit. */
  | "Invalid"
  /** The cluster is busy or out of reach. No row was committed. */
  | "Unavailable"
  /** A commit, or a change outside a transaction, was sent and may have happened. */
  | "UnknownOutcome"
  | "Failed"

/** An error as the cluster reports it. The outer code is often 1, which says nothing. */
export interface ErrorTree {
  readonly code: number
  readonly message: string
  readonly attributes: Yson.Dictionary
  readonly innerErrors: ReadonlyArray<ErrorTree>
}

const search = (tree: ErrorTree, code: number): ErrorTree | undefined => {
  if (tree.code === code) return tree
  for (const inner of tree.innerErrors) {
    const found = search(inner, code)
    if (found !== undefined) return found
  }
  return undefined
}

const RETRYABLE: ReadonlySet<YtErrorReason> = new Set([
  "Unavailable",
  "LockConflict",
  "NoSuchTransaction",
  "NotMounted",
])

/** Every failure of the client. The message is one line: the command, the path, the proxy and the innermost cause. */
export class YtError extends Data.TaggedError("YtError")<{
  readonly reason: YtErrorReason
  readonly message: string
  readonly command?: string | undefined
  readonly path?: string | undefined
  readonly proxy?: string | undefined
  /** What the cluster's operators need to find the request in their logs. */
  readonly requestId?: string | undefined
  /** Absent when the cluster did not answer, or was not asked. */
  readonly tree?: ErrorTree | undefined
  /** For a write that was split outside a transaction: how many of the first rows are committed. */
  readonly rowsWritten?: number | undefined
}> {
  /** Whether nothing was committed and a new try can succeed. In a transaction, that means the whole transaction. */
  get isRetryable(): boolean {
    return RETRYABLE.has(this.reason) && !this.rowsWritten
  }

  /** The first error with this code, at any depth of the tree. */
  find(code: number): ErrorTree | undefined {
    return this.tree === undefined ? undefined : search(this.tree, code)
  }
}
