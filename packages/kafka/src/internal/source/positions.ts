// A partition's position as the store keeps it.
export interface Position {
  /** The next offset to read. */
  readonly offset: number
  readonly topicId: string
}

export const positionToText = ({ offset, topicId }: Position): string => `${offset}@${topicId}`

export const positionFromText = (text: string): Position => {
  const [offset, topicId] = text.split("@")
  return { offset: Number(offset), topicId }
}
