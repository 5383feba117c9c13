// A file's bytes and text.

import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { createGunzip } from 'node:zlib';
import { HEAD_LENGTH } from './limits.js';
import { refuseFile } from './source.js';

const CHUNK_BYTES = 1 << 17;
const GZIP_SIGNATURE = '1f8b';
const UTF16_MARKS: Record<string, string> = { fffe: 'utf-16le', feff: 'utf-16be' };

export type OnProgress = (bytes: number) => void;

/** A file's bytes, piece by piece, and unpacked if it is a gzip file. */
export async function* readBytes(path: string, onProgress?: OnProgress): AsyncGenerator<Buffer> {
  const isPacked = (await buffer(createReadStream(path, { end: 1 }))).toString('hex') === GZIP_SIGNATURE;
  const file = createReadStream(path, { highWaterMark: CHUNK_BYTES });
  // The loop below receives the pipeline's errors, so its callback has nothing to do.
  const stream = isPacked ? pipeline(file, createGunzip({ chunkSize: CHUNK_BYTES }), () => {}) : file;
  try {
    for await (const bytes of stream) {
      yield bytes;
      onProgress?.(file.bytesRead);
    }
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code?.startsWith('Z_')) refuseFile(path, `its gzip data is damaged or cut short: ${message}`);
    throw error;
  }
}

/** The encoding that a UTF-16 byte-order mark at the start of the bytes names. */
export function markedEncoding(bytes: Buffer | undefined): string | undefined {
  return UTF16_MARKS[bytes?.toString('hex', 0, 2) ?? ''];
}

/** A file's text, piece by piece and without its byte-order mark. Bytes that do not fit the encoding are refused. */
export async function* readText(
  path: string,
  encoding: string | undefined,
  onProgress?: OnProgress,
): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined;
  const decode = (bytes?: Buffer): string => {
    decoder ??= new TextDecoder(encoding ?? markedEncoding(bytes), { fatal: true });
    try {
      return decoder.decode(bytes, { stream: bytes !== undefined });
    } catch {
      return refuseFile(path, `it is not ${decoder.encoding} text; name its encoding, as in --encoding windows-1252`);
    }
  };
  for await (const bytes of readBytes(path, onProgress)) yield decode(bytes);
  decode();
}

/** The first `HEAD_LENGTH` characters of a file, or all of a shorter one. */
export async function readHead(path: string, encoding: string | undefined): Promise<string> {
  let head = '';
  for await (const piece of readText(path, encoding)) {
    head += piece;
    if (head.length >= HEAD_LENGTH) break;
  }
  return head.slice(0, HEAD_LENGTH);
}
