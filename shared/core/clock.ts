/** Milliseconds since the epoch. Injected, so that tests can move or skew it. */
export type Clock = () => number;

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const isoTime = (at: number) => new Date(at).toISOString();

export const dayOf = (at: number) => isoTime(at).slice(0, 10);
