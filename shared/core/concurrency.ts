import pLimit from 'p-limit';

/** Maps in order with at most `limit` calls in flight. */
export const mapLimited = <T, R>(
  items: readonly T[],
  limit: number,
  map: (item: T) => Promise<R>,
): Promise<R[]> =>
  items.length <= limit
    ? Promise.all(items.map(async (item) => map(item)))
    : pLimit(limit).map(items, (item) => map(item));

export function untilAborted<T>(work: Promise<T>, signal?: AbortSignal): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** The work's result, or `undefined` if it takes too long. The work itself goes on. */
export function waitAtMost<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, Math.max(0, ms), undefined);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
