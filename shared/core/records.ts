/** Looks up a key that a user chose, so that `constructor` finds nothing inherited. */
export const own = <T>(record: Readonly<Record<string, T>>, key: string): T | undefined =>
  Object.hasOwn(record, key) ? record[key] : undefined;

/** An assignment to `__proto__` would set no key. */
export const setOwn = <T>(record: Record<string, T>, key: string, value: T) =>
  Object.defineProperty(record, key, { value, enumerable: true, writable: true, configurable: true });

export function without<T>(record: Readonly<Record<string, T>>, key: string): Record<string, T> {
  const { [key]: _removed, ...rest } = record;
  return rest;
}
