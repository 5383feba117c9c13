import { createReadStream } from 'node:fs';
import { losesDigits } from './cells.js';
import { refuseFile } from './source.js';

const CHUNK_BYTES = 1 << 17;
const UTF16_MARKS: Record<string, string> = { fffe: 'utf-16le', feff: 'utf-16be' };
const LONG_WHOLE_NUMBER = /[:,[]\s*-?\d{16}/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.e+-]*/gi;

/** A file's text, piece by piece and without its byte-order mark. Bytes that do not fit the encoding are refused. */
export async function* readText(
  path: string,
  encoding: string | undefined,
  onProgress?: (bytes: number) => void,
): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined;
  const decode = (bytes?: Buffer): string => {
    decoder ??= new TextDecoder(encoding ?? UTF16_MARKS[bytes?.toString('hex', 0, 2) ?? ''], { fatal: true });
    try {
      return decoder.decode(bytes, { stream: bytes !== undefined });
    } catch {
      return refuseFile(path, `it is not ${decoder.encoding} text; name its encoding, as in --encoding windows-1252`);
    }
  };
  const stream = createReadStream(path, { highWaterMark: CHUNK_BYTES });
  for await (const bytes of stream) {
    yield decode(bytes);
    onProgress?.(stream.bytesRead);
  }
  decode();
}

/** A whole number that `JSON.parse` would round, such as a 64-bit account id, becomes a string of its digits. */
export function parseJson(text: string, path: string, where: string): unknown {
  try {
    const value = JSON.parse(text);
    if (!LONG_WHOLE_NUMBER.test(text)) return value;
    return JSON.parse(text.replace(STRING_OR_NUMBER, (token) => (losesDigits(token) ? `"${token}"` : token)));
  } catch (error) {
    return refuseFile(path, `${where} is not valid JSON: ${(error as Error).message}`);
  }
}
