// Keeps work under way until it has been cancelled: the model and the cluster answer a held request only then.

/** A document or a query that bears this, after a mark and the name of a place, waits at that mark's gate. */
export const HELD = 'held';

const PLACE = new RegExp(`(tenant\\d{4}-\\d+)([\\w-]*?)-${HELD}`);

const gates = new Map();

export function closeGate(mark) {
  const { promise: opened, resolve: open } = Promise.withResolvers();
  const places = new Set();
  gates.set(mark, { places, opened });
  return { places, open };
}

/** Resolves at once unless the text is held. */
export async function passGate(text) {
  const [, mark, place] = PLACE.exec(text) ?? [];
  const { places, opened } = gates.get(mark) ?? {};
  places?.add(place);
  await opened;
}
