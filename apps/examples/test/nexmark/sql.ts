// Each Nexmark query in SQLite's SQL, over tables that hold all events. Nothing here uses Weir.
import { DatabaseSync } from "@photostructure/sqlite"
import type { Event } from "../../nexmark/events.ts"

export type Row = Record<string, unknown>

/** For q13. Only some auctions have a value. */
export const SIDE_INPUT = Array.from({ length: 400 }, (_, index) => ({ key: 4 * index, value: `value ${index}` }))

/** For q12: so many bids are handled at once, and then the wall clock moves on by so many milliseconds. */
export const PACE = { bids: 100, millis: 3500, start: Date.parse("2050-01-01T00:00:00Z") }

const text = (millis: string): string => `strftime('%Y-%m-%dT%H:%M:%fZ', (${millis}) / 1000.0, 'unixepoch')`

const EUROS = "rtrim(rtrim(printf('%d.%03d', price * 908 / 1000, price * 908 % 1000), '0'), '.')"

const byPrice = (name: string, counted: string): string => `
  count(${counted}) AS total_${name},
  count(${counted}) FILTER (WHERE price <= 9999) AS rank1_${name},
  count(${counted}) FILTER (WHERE price BETWEEN 10000 AND 999999) AS rank2_${name},
  count(${counted}) FILTER (WHERE price > 999999) AS rank3_${name}`

const BID_COUNTS = byPrice("bids", "*")
const COUNTS = [BID_COUNTS, byPrice("bidders", "DISTINCT bidder"), byPrice("auctions", "DISTINCT auction")].join()

const BID = "auction, bidder, price, channel, url, dateTime, extra"
const BID_AND_AUCTION = `
  b.bidder, b.price, b.channel, b.url, b.extra AS bid_extra, a.itemName, a.description, a.initialBid, a.reserve,
  a.dateTime AS auction_dateTime, a.expires, a.seller, a.category, a.extra AS auction_extra`

/** Beside its fields, each row has its time as `millis`, and its place in the order of arrival as `rowid`. */
const VIEWS = `
  CREATE INDEX bid_by_auction ON bid (auction);
  CREATE VIEW winner AS
    SELECT * FROM (
      SELECT a.*, b.auction, b.bidder, b.price, b.dateTime AS bid_dateTime, b.extra AS bid_extra,
        row_number() OVER (PARTITION BY a.id ORDER BY b.price DESC, b.millis, b.rowid) AS place
      FROM auction a JOIN bid b ON b.auction = a.id AND b.dateTime >= a.dateTime AND b.dateTime <= a.expires)
    WHERE place = 1`

const QUERIES: Record<string, string> = {
  q0: "SELECT auction, bidder, price, dateTime, extra FROM bid",
  q1: `SELECT auction, bidder, ${EUROS} AS price, dateTime, extra FROM bid`,
  q2: "SELECT auction, price FROM bid WHERE auction / 123 * 123 = auction",
  q3: `
    SELECT name, city, state, a.id FROM person p JOIN auction a ON seller = p.id
    WHERE category = 10 AND state IN ('CA', 'ID', 'OR')`,
  q4: "SELECT category AS id, avg(price) AS final FROM winner GROUP BY category",
  q5: `
    WITH back (steps) AS (VALUES (0), (1), (2), (3), (4)),
      counted AS (SELECT millis / 2000 - steps AS slot, auction, count(*) AS num FROM bid, back GROUP BY 1, 2)
    SELECT auction, num FROM (SELECT *, rank() OVER (PARTITION BY slot ORDER BY num DESC) AS place FROM counted)
    WHERE place = 1`,
  q6: `SELECT seller, avg(price) OVER (PARTITION BY seller ORDER BY expires, id ROWS 9 PRECEDING) AS avg_price FROM winner`,
  q7: `
    SELECT auction, price, bidder, dateTime, extra
    FROM (SELECT *, max(price) OVER (PARTITION BY millis / 10000) AS highest FROM bid) WHERE price = highest`,
  q8: `
    SELECT DISTINCT id, name, ${text("millis / 10000 * 10000")} AS starttime FROM person p
    WHERE EXISTS (SELECT 1 FROM auction a WHERE seller = p.id AND a.millis / 10000 = p.millis / 10000)`,
  q9: `
    SELECT id, itemName, description, initialBid, reserve, dateTime, expires, seller, category, extra,
      auction, bidder, price, bid_dateTime, bid_extra
    FROM winner`,
  q10: "SELECT auction, bidder, price, dateTime, extra, date(dateTime) AS dt, strftime('%H:%M', dateTime) AS hm FROM bid",
  q11: `
    WITH paused AS (SELECT *, millis - lag(millis) OVER (PARTITION BY bidder ORDER BY millis) AS pause FROM bid),
      numbered AS (SELECT *, total(pause >= 10000) OVER (PARTITION BY bidder ORDER BY millis) AS session FROM paused)
    SELECT bidder, count(*) AS bid_count, min(dateTime) AS starttime, ${text("max(millis) + 10000")} AS endtime
    FROM numbered GROUP BY bidder, session`,
  q12: `
    SELECT bidder, count(*) AS bid_count, ${text("slot * 10000")} AS starttime, ${text("slot * 10000 + 10000")} AS endtime
    FROM (SELECT bidder, (${PACE.start} + (rowid - 1) / ${PACE.bids} * ${PACE.millis}) / 10000 AS slot FROM bid)
    GROUP BY bidder, slot`,
  q13: "SELECT auction, bidder, price, dateTime, value FROM bid JOIN side_input ON key = auction % 10000",
  q14: `
    SELECT auction, bidder, ${EUROS} AS price, dateTime, extra,
      CASE WHEN hour IN (7, 19) THEN 'otherTime' WHEN hour BETWEEN 7 AND 19 THEN 'dayTime' ELSE 'nightTime' END AS bidTimeType,
      length(extra) - length(replace(extra, 'c', '')) AS c_counts
    FROM (SELECT *, millis / 3600000 % 24 AS hour FROM bid) b
    WHERE b.price * 908 > 1000000000 AND b.price * 908 < 50000000000`,
  q15: `SELECT date(dateTime) AS day, ${COUNTS} FROM bid GROUP BY 1`,
  q16: `SELECT channel, date(dateTime) AS day, strftime('%H:%M', max(dateTime)) AS minute, ${COUNTS} FROM bid GROUP BY 1, 2`,
  q17: `
    SELECT auction, date(dateTime) AS day, ${BID_COUNTS},
      min(price) AS min_price, max(price) AS max_price, avg(price) AS avg_price, sum(price) AS sum_price
    FROM bid GROUP BY 1, 2`,
  q18: `
    SELECT ${BID} FROM bid b WHERE NOT EXISTS (
      SELECT 1 FROM bid later
      WHERE (later.auction, later.bidder) = (b.auction, b.bidder) AND (later.millis, later.rowid) > (b.millis, b.rowid))`,
  q19: `
    SELECT ${BID} FROM (SELECT *, row_number() OVER (PARTITION BY auction ORDER BY price DESC, millis, rowid) AS place FROM bid)
    WHERE place < 11`,
  q20: `
    SELECT b.auction, b.dateTime AS bid_dateTime, ${BID_AND_AUCTION}
    FROM auction a JOIN bid b ON b.auction = a.id WHERE category = 10`,
  q21: `
    WITH known (name, id) AS (VALUES ('apple', '0'), ('google', '1'), ('facebook', '2'), ('baidu', '3')),
      cut AS (SELECT *, substr(url, nullif(instr('&' || url, '&channel_id='), 0) + 11) || '&' AS rest FROM bid)
    SELECT auction, bidder, price, channel, coalesce(id, substr(rest, 1, instr(rest, '&') - 1)) AS channel_id
    FROM cut LEFT JOIN known ON name = lower(channel) WHERE channel_id IS NOT NULL`,
  q22: `
    SELECT auction, bidder, price, channel, parts ->> 3 AS dir1, parts ->> 4 AS dir2, parts ->> 5 AS dir3
    FROM (SELECT *, '[' || replace(json_quote(url), '/', '","') || ']' AS parts FROM bid)`,
  q23: `
    SELECT p.id AS person_id, name, emailAddress, creditCard, city, state, p.extra AS person_extra, ${BID_AND_AUCTION}
    FROM person p JOIN auction a ON seller = p.id JOIN bid b ON bidder = p.id`,
}

/** Loads the events. `select` runs any SQL on them, and `answer` gives a query's rows. */
export const database = (events: ReadonlyArray<Event>) => {
  const db = new DatabaseSync(":memory:")
  const load = (table: string, rows: ReadonlyArray<object>): void => {
    const names = Object.keys(rows[0])
    const fields = names.map((name) => `value ->> '${name}' AS ${name}`)
    if (names.includes("dateTime"))
      fields.push("CAST(round(1000 * unixepoch(value ->> 'dateTime', 'subsec')) AS INTEGER) AS millis")
    db.prepare(`CREATE TABLE ${table} AS SELECT ${fields.join()} FROM json_each(?)`).run(JSON.stringify(rows))
  }
  for (const table of ["person", "auction", "bid"]) {
    const rows = events.flatMap(({ stream, row }) => (stream === table ? [row] : []))
    load(table, rows)
  }
  load("side_input", SIDE_INPUT)
  db.exec(VIEWS)
  const select = (sql: string): Array<Row> => db.prepare(sql).all()
  return { select, answer: (query: string) => select(QUERIES[query]) }
}
