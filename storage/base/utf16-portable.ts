// `#utf16` in browsers. TextDecoder would not do, since it replaces half of a surrogate pair.

/** `String.fromCharCode` takes the code units as arguments, and the stack has room for only so many. */
const UNITS_PER_CALL = 4096;

/** The string that has exactly these code units, even if one is half of a surrogate pair. */
export function readUtf16(memory: Uint16Array, start: number, length: number): string {
  let text = '';
  for (let done = 0; done < length; done += UNITS_PER_CALL) {
    const units = new Array<number>(Math.min(length - done, UNITS_PER_CALL));
    for (let index = 0; index < units.length; index++) units[index] = memory[start + done + index];
    text += String.fromCharCode(...units);
  }
  return text;
}

export function writeUtf16(memory: Uint16Array, start: number, text: string): void {
  for (let index = 0; index < text.length; index++) memory[start + index] = text.charCodeAt(index);
}
