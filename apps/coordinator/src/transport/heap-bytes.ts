/** More than V8 takes for an object, a list or a number, apart from what that holds. */
const BYTES_PER_VALUE = 80;
/** V8 makes room for all the lower indices beside a field that is named by a small number. */
const BYTES_PER_FIELD = 256;
const BYTES_PER_CHARACTER = 2;

/** A bound on the memory that parsed JSON takes. Its length as text is none: `{},` is 3 bytes there and 64 here. */
export function heapBytesOf(json: unknown): number {
  if (typeof json === "string") return BYTES_PER_VALUE + BYTES_PER_CHARACTER * json.length;
  if (typeof json !== "object" || json === null) return BYTES_PER_VALUE;
  let bytes = BYTES_PER_VALUE;
  if (Array.isArray(json)) for (const item of json) bytes += heapBytesOf(item);
  else
    for (const [name, value] of Object.entries(json)) bytes += BYTES_PER_FIELD + heapBytesOf(name) + heapBytesOf(value);
  return bytes;
}
