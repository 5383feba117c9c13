import { crc32 } from 'node:zlib';
import { open } from 'lmdb';
import { fileOf } from './support.js';

const key = Buffer.from('hinterland');
const openFile = (path: string) =>
  open<Buffer, Buffer>({ path: fileOf(path), noSubdir: true, encoding: 'binary', keyEncoding: 'binary' });

/** The records of a closed world, with no checksums. */
export async function readRecords(path: string): Promise<Map<string, Buffer>> {
  const root = openFile(path);
  const records = new Map(root.getRange().map(({ key, value }) => [key.toString('latin1'), value.subarray(0, -4)]));
  await root.close();
  return records;
}

export async function removeRecord(path: string, name: string): Promise<void> {
  const root = openFile(path);
  await root.remove(Buffer.from(name));
  await root.close();
}

/** Rewrites the head record of a closed world, as docs/disk-format.md describes it. */
export async function editHead(path: string, edit: (head) => void): Promise<void> {
  const root = openFile(path);
  const head = JSON.parse((root.get(key) as Buffer).subarray(0, -4).toString());
  edit(head);
  const json = Buffer.from(JSON.stringify(head));
  const checksum = Buffer.alloc(4);
  checksum.writeUInt32LE(crc32(json, crc32(key)));
  await root.put(key, Buffer.concat([json, checksum]));
  await root.close();
}
