/** Cuts a stream into packets, each of which follows its length in four bytes. */
export class PacketReader {
  /** The longest packet that may come next, in bytes. */
  maxBytes: number;
  #chunks: Buffer[] = [];
  #held = 0;
  /** The chunks are joined only once there are this many bytes, so a long packet is copied once. */
  #wanted = 4;

  constructor(maxBytes: number) {
    this.maxBytes = maxBytes;
  }

  /** The packets that `chunk` completes. It throws on a length past `maxBytes`. */
  *read(chunk: Buffer): Generator<Buffer> {
    this.#chunks.push(chunk);
    this.#held += chunk.length;
    if (this.#held < this.#wanted) return;
    let rest = Buffer.concat(this.#chunks);
    while (rest.length >= (this.#wanted = this.#sizeOfFirst(rest))) {
      yield rest.subarray(4, this.#wanted);
      rest = rest.subarray(this.#wanted);
    }
    this.#chunks = [rest];
    this.#held = rest.length;
  }

  #sizeOfFirst(bytes: Buffer): number {
    const length = bytes.length < 4 ? 0 : bytes.readUInt32BE();
    if (length <= this.maxBytes) return 4 + length;
    throw new Error(`a packet of ${length} bytes is over the limit of ${this.maxBytes}`);
  }
}
