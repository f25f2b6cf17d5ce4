import sortedBtree from "sorted-btree"

export interface SortedMap<K, V> {
  readonly size: number
  get(key: K): V | undefined
  minKey(): K | undefined
  set(key: K, value: V): boolean
  delete(key: K): boolean
  deleteRange(low: K, high: K, includeHigh: boolean): number
  entries(lowest?: K): IterableIterator<[K, V]>
  entriesReversed(highest?: K): IterableIterator<[K, V]>
  values(): IterableIterator<V>
}

// The package is CommonJS: Node gives its exports as the default, and bundlers give the class itself.
const BTree = sortedBtree.default ?? sortedBtree

export const sortedMap = <K, V>(compare: (left: K, right: K) => number): SortedMap<K, V> =>
  new BTree<K, V>(undefined, compare)

/** Up to `limit` entries in order, from the first key above `after`, or from the start. */
export const entriesAfter = <K, V>(map: SortedMap<K, V>, after: K | undefined, limit: number): Array<[K, V]> => {
  const found: Array<[K, V]> = []
  const entries = map.entries(after)
  if (after !== undefined && map.get(after) !== undefined) entries.next()
  for (const entry of entries) {
    if (found.length >= limit) break
    found.push(entry)
  }
  return found
}
