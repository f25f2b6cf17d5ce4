// The wait-click join as a plain loop over a Map, with no types, checks or durability: the practical limit in Node.
import { readerOf, write } from "./files.ts"

interface Event {
  readonly hit_id: string
  readonly hit_time: number
  readonly hit_payload?: string
  readonly action_time?: number
  readonly is_click?: boolean
}

interface Window {
  readonly hit_id: string
  readonly hit_time: number
  is_click: boolean
  show_time: number
  click_time: number
  hit_payload: string | undefined
}

const WAIT = 10
const OUT_OF_ORDERNESS = 10

const sources = ["hit", "action"].map((stream) => ({ read: readerOf(stream), latest: 0 }))
const windows = new Map<string, Window>()
const keysByClose = new Map<number, Array<string>>()
let watermark = 0

const handle = (event: Event, time: number): void => {
  const { hit_id, hit_time } = event
  const close = hit_time + WAIT
  if (time >= close || time < watermark) return
  const key = `${hit_id} ${hit_time}`
  let window = windows.get(key)
  if (window === undefined) {
    window = { hit_id, hit_time, is_click: false, show_time: 0, click_time: 0, hit_payload: undefined }
    windows.set(key, window)
    const keys = keysByClose.get(close)
    if (keys === undefined) keysByClose.set(close, [key])
    else keys.push(key)
  }
  if (event.action_time === undefined) window.hit_payload = event.hit_payload
  else if (!event.is_click) window.show_time = time
  else {
    window.click_time = time
    window.is_click = true
  }
}

const closeWindows = (): void => {
  let lines = ""
  for (const [close, keys] of keysByClose) {
    if (close > watermark) continue
    for (const key of keys) {
      const window = windows.get(key)!
      if (window.hit_payload !== undefined && window.show_time !== 0) lines += `${JSON.stringify(window)}\n`
      windows.delete(key)
    }
    keysByClose.delete(close)
  }
  write(lines)
}

while (watermark < Infinity) {
  const source = sources[0].latest <= sources[1].latest ? sources[0] : sources[1]
  const lines = source.read()
  if (lines === undefined) source.latest = Infinity
  for (const line of lines ?? []) {
    const event = JSON.parse(line) as Event
    const time = event.action_time ?? event.hit_time
    handle(event, time)
    if (time > source.latest) source.latest = time
  }
  watermark = Math.min(sources[0].latest, sources[1].latest) - OUT_OF_ORDERNESS
  closeWindows()
}
