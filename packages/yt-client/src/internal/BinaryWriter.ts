import { Yson } from "@weir/yson"
import * as M from "./markers.ts"

/** The longest string whose length takes one byte. */
const SHORT_STRING = 63

/** Writes the tokens of binary YSON into a buffer that grows. */
export class BinaryWriter {
  buffer = Buffer.allocUnsafe(1024)
  size = 0

  byte(byte: number): void {
    this.reserve(1)
    this.buffer[this.size++] = byte
  }

  bytes(bytes: Uint8Array): void {
    this.reserve(bytes.length)
    this.buffer.set(bytes, this.size)
    this.size += bytes.length
  }

  varint(marker: number, value: number): void {
    this.reserve(10)
    this.buffer[this.size++] = marker
    for (; value > 0x7f; value = Math.floor(value / 0x80)) this.buffer[this.size++] = (value & 0x7f) | 0x80
    this.buffer[this.size++] = value
  }

  double(value: number): void {
    this.reserve(9)
    this.buffer[this.size] = M.DOUBLE
    this.size = this.buffer.writeDoubleLE(value, this.size + 1)
  }

  string(text: string): void {
    if (text.length <= SHORT_STRING && this.shortAscii(text)) return
    if (!text.isWellFormed()) return this.bytes(Yson.toBinary(text))
    const length = Buffer.byteLength(text)
    this.varint(M.STRING, 2 * length)
    this.reserve(length)
    this.size += this.buffer.write(text, this.size, length)
  }

  private shortAscii(text: string): boolean {
    this.reserve(2 + text.length)
    const { buffer } = this
    let at = this.size
    buffer[at++] = M.STRING
    buffer[at++] = 2 * text.length
    for (let index = 0; index < text.length; index++) {
      const unit = text.charCodeAt(index)
      if (unit >= 0x80) return false
      buffer[at++] = unit
    }
    this.size = at
    return true
  }

  private reserve(count: number): void {
    if (this.size + count <= this.buffer.length) return
    const larger = Buffer.allocUnsafe(2 * (this.size + count))
    this.buffer.copy(larger, 0, 0, this.size)
    this.buffer = larger
  }
}
