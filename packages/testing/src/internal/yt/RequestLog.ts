import type { Request } from "./types.ts"

const MAX_KEPT_REQUESTS = 100_000

export class RequestLog {
  private readonly keeps: boolean
  private kept: Array<Request> = []
  private readonly byCommand = new Map<string, number>()

  constructor(keeps: boolean) {
    this.keeps = keeps
  }

  add(request: Request): void {
    this.byCommand.set(request.command, (this.byCommand.get(request.command) ?? 0) + 1)
    if (this.keeps && this.kept.push(request) >= 2 * MAX_KEPT_REQUESTS) this.kept = this.requests()
  }

  requests(): Array<Request> {
    return this.kept.slice(-MAX_KEPT_REQUESTS)
  }

  counts(): Record<string, number> {
    return Object.fromEntries(this.byCommand)
  }

  clear(): void {
    this.kept = []
    this.byCommand.clear()
  }
}
