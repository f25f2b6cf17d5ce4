const CHUNK = 512

/** The first index at which `isBefore` is false. It must be true up to some point, and false from there on. */
export const partitionPoint = (length: number, isBefore: (index: number) => boolean): number => {
  let low = 0
  for (let high = length; low < high;) {
    const middle = (low + high) >>> 1
    if (isBefore(middle)) low = middle + 1
    else high = middle
  }
  return low
}

/** Items in order, kept in short chunks so that a change moves few of them. A place is given as in `partitionPoint`. */
export class SortedList<A> {
  private readonly chunks: Array<Array<A>> = []

  insert(isBefore: (item: A) => boolean, item: A): void {
    if (this.chunks.length === 0) return void this.chunks.push([item])
    const [chunk, index] = this.locate(isBefore)
    const items = this.chunks[chunk]
    items.splice(index, 0, item)
    if (items.length > CHUNK) this.chunks.splice(chunk + 1, 0, items.splice(CHUNK / 2))
  }

  removeFirst(isBefore: (item: A) => boolean): void {
    const [chunk, index] = this.locate(isBefore)
    this.chunks[chunk].splice(index, 1)
    if (this.chunks[chunk].length === 0) this.chunks.splice(chunk, 1)
  }

  *from(isBefore: (item: A) => boolean): Generator<A> {
    for (let [chunk, index] = this.locate(isBefore); chunk < this.chunks.length; chunk++, index = 0) {
      for (const items = this.chunks[chunk]; index < items.length; index++) yield items[index]
    }
  }

  private locate(isBefore: (item: A) => boolean): [chunk: number, index: number] {
    const { chunks } = this
    const chunk = partitionPoint(chunks.length - 1, (index) => isBefore(chunks[index][chunks[index].length - 1]))
    const items = chunks[chunk] ?? []
    return [chunk, partitionPoint(items.length, (index) => isBefore(items[index]))]
  }
}
