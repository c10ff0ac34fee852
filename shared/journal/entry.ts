/** What an entry does to the journal itself, beside its events. */
export type Control =
  /** Makes `runner` the holder of the open work. */
  | 'claim'
  | 'hand_off'
  /** Deletes the journal. Its events are all that the state keeps. */
  | 'tombstone';

/** The rows whose keys have a prefix, or the blobs in a folder. */
export type Discard = { partition: string; prefix: string } | { folder: string };

export interface Draft<Event> {
  /** They land together or not at all. */
  events: readonly Event[];
  runner?: string;
  control?: Control;
  /** Erased once the entry is stored, whatever crashes. */
  discards?: readonly Discard[];
}

export interface Entry<Event> extends Draft<Event> {
  slot: number;
  at: number;
  /** Uncompressed size. */
  bytes: number;
}

/** Where and when an event was stored. */
export interface Stamp {
  slot: number;
  index: number;
  at: number;
}
