/** `json` and `yson` hold a whole row in a record's value. With `raw` the value is one string column. */
export type Format = "json" | "yson" | "raw"
