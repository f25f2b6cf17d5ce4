// Where the fields of a record batch lie, in Kafka's format 2.
export const BASE_OFFSET = 0
/** It counts the bytes from `LEADER_EPOCH` on. */
export const LENGTH = 8
export const LEADER_EPOCH = 12
export const MAGIC = 16
/** It covers the bytes from `ATTRIBUTES` on. */
export const CRC = 17
export const ATTRIBUTES = 21
export const LAST_OFFSET_DELTA = 23
export const BASE_TIMESTAMP = 27
export const MAX_TIMESTAMP = 35
export const PRODUCER_ID = 43
export const PRODUCER_EPOCH = 51
export const BASE_SEQUENCE = 53
export const COUNT = 57
export const RECORDS = 61

export const COMPRESSION_BITS = 0b111
export const APPEND_TIME_BIT = 1 << 3
export const TRANSACTIONAL_BIT = 1 << 4
export const CONTROL_BIT = 1 << 5
