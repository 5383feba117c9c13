// Writes a user's value for an error message: on one line, short, and without running the value's getters.

const MAX_ITEMS = 8;
const MAX_CHARACTERS = 60;
const MAX_DEPTH = 2;

function showString(text: string): string {
  const escaped = JSON.stringify(text.slice(0, MAX_CHARACTERS)).slice(1, -1).replaceAll('\\"', '"');
  const rest = text.length - MAX_CHARACTERS;
  return rest > 0 ? `'${escaped}'... ${rest} more characters` : `'${escaped}'`;
}

function showItems(count: number, showItem: (index: number) => string): string {
  const items = Array.from({ length: Math.min(count, MAX_ITEMS) }, (_, index) => showItem(index));
  if (count > MAX_ITEMS) items.push(`... ${count - MAX_ITEMS} more items`);
  return count === 0 ? '' : ` ${items.join(', ')} `;
}

function showObject(object: object, depth: number): string {
  const className: string = Object.getPrototypeOf(object)?.constructor?.name || 'Object';
  if (depth === MAX_DEPTH) return `[${className}]`;
  const prefix = className === 'Object' || className === 'Array' ? '' : `${className} `;
  const showMember = (key: string | number): string => {
    const member = Object.getOwnPropertyDescriptor(object, key);
    return member?.get === undefined ? showAtDepth(member?.value, depth + 1) : '[Getter]';
  };
  if (Array.isArray(object) || ArrayBuffer.isView(object))
    return `${prefix}[${showItems((object as unknown[]).length ?? 0, showMember)}]`;
  const keys = Object.keys(object);
  const showKey = (key: string): string => (/^[\w$]{1,60}$/.test(key) ? key : showString(key));
  return `${prefix}{${showItems(keys.length, (index) => `${showKey(keys[index])}: ${showMember(keys[index])}`)}}`;
}

export function showAtDepth(value: unknown, depth: number): string {
  if (typeof value === 'string') return showString(value);
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value === 'function') return value.name ? `[Function: ${value.name}]` : '[Function (anonymous)]';
  if (typeof value === 'object' && value !== null) return showObject(value, depth);
  return Object.is(value, -0) ? '-0' : String(value);
}
