// How waiting events are kept in the store: as JSON, with their column names and their remaining readers.
import { Buffer } from "node:buffer"
import { TableSchema } from "@weir/core"
import * as Schema from "effect/Schema"
import { packRow, rowReader, StoredRow } from "../commit/rowText.ts"
import { recordDecoder } from "../commit/storeCalls.ts"
import { originalOf, originAt, placeOf } from "../deadLetters/Origin.ts"
import { type Event, Message, type Route, Watermark } from "./events.ts"

const StoredRoute = Schema.Struct({
  streamId: Schema.String,
  columns: Schema.Array(Schema.String),
  readers: Schema.Array(Schema.String),
})

const StoredMessage = Schema.Struct({
  /** The index of one of the page's routes. */
  route: Schema.Number,
  number: Schema.Number,
  eventMillis: Schema.Number,
  systemMillis: Schema.Number,
  row: StoredRow,
  kind: Schema.optional(Schema.Literals(["silent", "letter"])),
  place: Schema.optional(Schema.String),
  /** In Base64. */
  original: Schema.optional(Schema.String),
})

const StoredWatermark = Schema.Struct({ route: Schema.Number, level: Schema.Number, systemMillis: Schema.Number })

export const EventPage = Schema.Struct({
  routes: Schema.Array(StoredRoute),
  events: Schema.Array(Schema.Union([StoredMessage, StoredWatermark])),
})
export type EventPage = typeof EventPage.Type

const decodePage = recordDecoder(EventPage)

export interface PageOptions {
  /** The position of the stage for which the events wait. Readers before it have seen them. */
  readonly position: number
  /** Whether to keep each row as its source had it, which only a dead letter needs. */
  readonly keepsOriginals: boolean
}

export const encodeEvents = (events: ReadonlyArray<Event>, { position, keepsOriginals }: PageOptions): string => {
  const routes = [...new Set(events.map(({ route }) => route))]
  const encode = (event: Event): EventPage["events"][number] => {
    const route = routes.indexOf(event.route)
    if (event instanceof Watermark) return { route, level: event.level, systemMillis: event.systemMillis }
    const { number, eventMillis, systemMillis, kind } = event
    const original = keepsOriginals ? originalOf(event) : undefined
    return {
      route,
      number,
      eventMillis,
      systemMillis,
      row: packRow(event.row),
      kind: kind === "row" ? undefined : kind,
      place: placeOf(event),
      original: original && Buffer.from(original).toString("base64"),
    }
  }
  return JSON.stringify({
    routes: routes.map(({ streamId, schema, readers }) => ({
      streamId,
      columns: TableSchema.names(schema),
      readers: readers.slice(position).filter((id) => id !== undefined),
    })),
    events: events.map(encode),
  } satisfies EventPage)
}

/** Gives the route for events that some readers have yet to see. It throws a `StoreError` if that is gone. */
export type FindRoute = (streamId: string, readers: ReadonlyArray<string>, hasMessages: boolean) => Route

/** Throws a `StoreError` if the page is damaged, or its rows no longer fit their streams. */
export const decodeEvents = (name: string, text: string, findRoute: FindRoute): Array<Event> => {
  const page = decodePage(name, text)
  const routes = page.routes.map(({ streamId, columns, readers }, index) => {
    const hasMessages = page.events.some((event) => event.route === index && "row" in event)
    const route = findRoute(streamId, readers, hasMessages)
    return { route, readRow: rowReader(streamId, route.schema, columns) }
  })
  return page.events.map((event) => {
    const { route, readRow } = routes[event.route]
    if (!("row" in event)) return new Watermark(route, event.level, event.systemMillis)
    const original = event.original === undefined ? undefined : Buffer.from(event.original, "base64")
    const origin = event.place === undefined ? undefined : originAt(event.place, original)
    const message = new Message(route, readRow(event.row), event.eventMillis, event.systemMillis, origin, 0)
    message.number = event.number
    message.kind = event.kind ?? "row"
    return message
  })
}
