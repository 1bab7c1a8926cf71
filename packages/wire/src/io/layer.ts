import { Duplex } from 'node:stream';

type Done = (error?: Error | null) => void;

/**
 * A byte stream that is carried inside another, and owns it. Each write to it is one message. It is
 * done only once the inner stream has sent it, so `writableLength` counts all that is unsent.
 */
export abstract class Layer extends Duplex {
  protected readonly inner: Duplex;

  constructor(inner: Duplex) {
    super();
    this.inner = inner;
    // This stream's owner decides what follows the peer's last byte, once it has read that far.
    inner.allowHalfOpen = true;
    inner.on('error', (error) => this.destroy(error)).on('close', () => this.destroy());
    // It may fail before it has an owner, who then finds the error in `errored`.
    this.on('error', () => {});
  }

  /** Sends `messages` through the inner stream. */
  protected abstract send(messages: Buffer[], done: Done): void;

  override _writev(writes: { chunk: Buffer }[], done: Done): void {
    this.send(
      writes.map(({ chunk }) => chunk),
      done,
    );
  }

  override _final(done: Done): void {
    this.inner.end(done);
  }

  override _destroy(error: Error | null, done: Done): void {
    this.inner.destroy();
    done(error);
  }
}
