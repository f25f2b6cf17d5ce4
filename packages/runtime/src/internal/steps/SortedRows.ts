import type * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { StoreError } from "../../Errors.ts"
import type { CheckpointStore } from "../commit/CheckpointStore.ts"
import type { CommitDraft, CommitParticipant } from "../commit/CommitDraft.ts"
import { recordDecoder } from "../commit/storeCalls.ts"
import { type SortedMap, sortedMap } from "../memory/sortedMap.ts"
import { PagedQueue } from "../timers/PagedQueue.ts"
import { decodeEvents, encodeEvents, type FindRoute, type PageOptions } from "./eventPages.ts"
import type { Message } from "./events.ts"

export interface SortedRowsOptions extends PageOptions {
  /** The name of the timer queue that has its pages. */
  readonly name: string
  readonly findRoute: FindRoute
  /** How many small timers a queue may keep in memory. */
  readonly limit: () => number
}

/** What its owner keeps in a mark. */
export interface SortedRowsCounts {
  /** How many rows have ever been added. */
  readonly serial: number
  /** How many wait now. */
  readonly size: number
}

interface Row {
  readonly time: number
  /** Keeps the rows of one time in the order of their arrival. */
  readonly serial: number
  readonly message: Message
  readonly bytes: number
}

const inOrder = (left: Row, right: Row): number => left.time - right.time || left.serial - right.serial

/** Reading needs one page of each run in memory at once, so this is all that the rows of a page take. */
const PAGE_BYTES = 32 * 1024

/** What a row takes in memory beside its cells: its message, its place, and its part of the tree. */
const OVERHEAD_BYTES = 320

/** For the queue of pages. A page is cheap to read again, so it keeps next to none, and reads 32 at a time. */
const QUEUE_LIMIT = 64

/** Enough digits for any safe integer, so that the keys sort as their numbers do. */
const SERIAL_DIGITS = 16

const decodeSerials = recordDecoder(
  Schema.declare((list): list is Array<number> => Array.isArray(list) && list.every(Number.isInteger)),
)

/**
 * Messages in the order of their event times, of which there may be far more than memory holds. It is an external merge
 * sort. Each commit writes the rows in memory as one sorted run, cut into pages, and the pages wait in a queue by their
 * first rows. When such a row is next, its page leaves the queue and its rows are in memory again. The next commit
 * writes those that are left as part of its own run, so runs are merged however many there are.
 */
export class SortedRows implements CommitParticipant, SortedRowsCounts {
  serial: number
  size: number
  readonly #options: SortedRowsOptions
  readonly #pages: PagedQueue<string>
  #rows: SortedMap<Row, undefined> = sortedMap(inOrder)
  #first: Row | undefined
  #bytes = 0

  constructor(checkpoints: CheckpointStore, options: SortedRowsOptions, { serial, size }: SortedRowsCounts) {
    this.serial = serial
    this.size = size
    this.#options = options
    const limit = (): number => Math.min(options.limit(), QUEUE_LIMIT)
    this.#pages = new PagedQueue(checkpoints, { name: options.name, limit, encode: (text) => text })
  }

  get pendingRows(): number {
    return this.#pages.pendingRows + Math.ceil((this.#bytes + OVERHEAD_BYTES * this.#rows.size) / PAGE_BYTES)
  }

  get pendingBytes(): number {
    // The commit has the text of each row too.
    return this.#pages.pendingBytes + 2 * this.#bytes + OVERHEAD_BYTES * this.#rows.size
  }

  /** No row is earlier. It is exact unless the store has to be read. */
  get nextTime(): number {
    return Math.min(this.#first?.time ?? Infinity, this.#pages.nextTrigger)
  }

  /** Whether `read` has to come before `shift`. */
  get needsRead(): boolean {
    const { nextTime } = this
    return this.#pages.nextTrigger === nextTime && this.#pages.needsPage(nextTime)
  }

  read(): Effect.Effect<void, StoreError> {
    return this.#pages.readPage()
  }

  add(message: Message): void {
    this.size++
    this.#insert(message, ++this.serial)
  }

  /** Removes the earliest message. There must be one. Throws a `StoreError` if its page cannot be decoded. */
  shift(): Message {
    if (this.#isPageNext()) this.#openPage()
    const row = this.#first!
    this.#rows.delete(row)
    this.#first = this.#rows.minKey()
    this.#bytes -= row.bytes
    this.size--
    return row.message
  }

  flush(draft: CommitDraft): void {
    let page: Array<Row> = []
    let bytes = 0
    for (const [row] of this.#rows.entries()) {
      page.push(row)
      if ((bytes += row.bytes + OVERHEAD_BYTES) < PAGE_BYTES) continue
      this.#addPage(page)
      page = []
      bytes = 0
    }
    if (page.length > 0) this.#addPage(page)
    this.#rows = sortedMap(inOrder)
    this.#first = undefined
    this.#bytes = 0
    this.#pages.flush(draft)
  }

  #insert(message: Message, serial: number): void {
    // An original is about as large as its row.
    const bytes = message.origin?.original === undefined ? message.bytes : 2 * message.bytes
    const row = { time: message.eventMillis, serial, message, bytes }
    this.#rows.set(row, undefined)
    this.#bytes += bytes
    if (this.#first === undefined || inOrder(row, this.#first) < 0) this.#first = row
  }

  #isPageNext(): boolean {
    const [row, { nextTrigger }] = [this.#first, this.#pages]
    if (row === undefined || nextTrigger < row.time) return true
    return nextTrigger === row.time && Number(this.#pages.first.key) < row.serial
  }

  /** A page is a line with its rows' serial numbers, followed by their events. */
  #addPage(rows: ReadonlyArray<Row>): void {
    const [{ time, serial }] = rows
    const messages = rows.map(({ message }) => message)
    const text = `${JSON.stringify(rows.map((row) => row.serial))}\n${encodeEvents(messages, this.#options)}`
    this.#pages.add(time, String(serial).padStart(SERIAL_DIGITS, "0"), time, text, text.length)
  }

  #openPage(): void {
    const { name, findRoute } = this.#options
    const { value, payload } = this.#pages.first
    const text = value ?? payload!
    const newline = text.indexOf("\n")
    const serials = decodeSerials(name, text.slice(0, newline))
    const messages = decodeEvents(name, text.slice(newline + 1), findRoute) as Array<Message>
    this.#pages.shift()
    messages.forEach((message, index) => this.#insert(message, serials[index]))
  }
}
