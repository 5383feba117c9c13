import { crc32 } from 'node:zlib';
import { open } from 'lmdb';
import { fileOf } from './support.js';

/** Rewrites the head record of a closed world, as docs/disk-format.md describes it. */
export async function editHead(path: string, edit: (head) => void): Promise<void> {
  const root = open<Buffer, Buffer>({ path: fileOf(path), noSubdir: true, encoding: 'binary', keyEncoding: 'binary' });
  const key = Buffer.from('hinterland');
  const head = JSON.parse((root.get(key) as Buffer).subarray(0, -4).toString());
  edit(head);
  const json = Buffer.from(JSON.stringify(head));
  const checksum = Buffer.alloc(4);
  checksum.writeUInt32LE(crc32(json, crc32(key)));
  await root.put(key, Buffer.concat([json, checksum]));
  await root.close();
}
