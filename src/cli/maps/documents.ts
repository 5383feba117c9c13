// Reads the files of map editors whole, and checks their structure.

import { statSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { parseXml, XmlElement } from '@rgrove/parse-xml';
import * as v from 'valibot';
import { parseJson } from '../read/json-text.js';
import { exceeds, MAX_JSON_DEPTH, MAX_TEXT_LENGTH, MAX_XML_TAGS } from '../read/limits.js';
import { quote, refuseFile } from '../read/source.js';
import { readText } from '../read/text.js';

export function childrenOf(element: XmlElement | undefined, ...names: string[]): XmlElement[] {
  return (element?.children ?? []).filter(
    (child): child is XmlElement => child instanceof XmlElement && (names.length === 0 || names.includes(child.name)),
  );
}

function isDeeperThan(element: XmlElement, levels: number): boolean {
  return levels === 0 || childrenOf(element).some((child) => isDeeperThan(child, levels - 1));
}

function parseXmlRoot(text: string, path: string): XmlElement {
  const tooDeep = `it ${exceeds(MAX_JSON_DEPTH, 'levels of nesting')}`;
  for (let at = 0, tags = 1; at >= 0; at = text.indexOf('<', at + 1), tags++) {
    if (tags > MAX_XML_TAGS) refuseFile(path, `it ${exceeds(MAX_XML_TAGS, 'tags')}`);
  }
  let root: XmlElement;
  try {
    root = parseXml(text).root as XmlElement;
  } catch (error) {
    // The parser is recursive, and its messages go on to quote the text.
    const [problem] = (error as Error).message.split('\n');
    return refuseFile(path, error instanceof RangeError ? tooDeep : `it is not valid XML: ${problem}`);
  }
  return isDeeperThan(root, MAX_JSON_DEPTH) ? refuseFile(path, tooDeep) : root;
}

/** The file that `link` names, from inside the file at `path`. */
export function linkedPath(path: string, link: string): string {
  return isAbsolute(link) ? link : join(dirname(path), link);
}

/** A file's JSON value, or the root element of its XML. */
export async function readDocument(path: string, encoding: string | undefined): Promise<unknown> {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile())
    refuseFile(path, 'the map needs this file, which is missing');
  let text = '';
  for await (const piece of readText(path, encoding)) {
    text += piece;
    if (text.length > MAX_TEXT_LENGTH) refuseFile(path, `it ${exceeds(MAX_TEXT_LENGTH, 'characters')}`);
  }
  text = text.trimStart();
  return text.startsWith('<') ? parseXmlRoot(text, path) : parseJson(text, path, 'it');
}

/** The value, with the schema's defaults. `failure` opens the message if the value does not fit. */
export function checked<T>(schema: v.GenericSchema<unknown, T>, value: unknown, path: string, failure: string): T {
  const { success, output, issues } = v.safeParse(schema, value, { abortEarly: true });
  if (success) return output;
  const [issue] = issues;
  const problem = issue.input === undefined ? 'is missing' : `cannot be ${quote(issue.input)}`;
  return refuseFile(path, `${failure}: ${v.getDotPath(issue) ?? 'it'} ${problem}`);
}
