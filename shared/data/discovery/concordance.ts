// Where each word occurs among a survey's targets, so that a question looks only at those that it may suit.
import { LRUCache } from 'lru-cache';
import { memoized } from '../../core/lazy.ts';
import type { Field } from '../../elasticsearch/fields.ts';
import type { Target } from './families.ts';
import { FIELD_BUDGET, type Profile, profileOf } from './survey.ts';
import { stemsOf } from './words.ts';

export interface Candidate {
  target: Target;
  profile: Profile;
  /** Zero when nothing in the question points to it. */
  score: number;
}

export interface Concordance {
  /** Unscored, and in the order that settles ties: short names first. */
  candidates: Candidate[];
  /** Places in `candidates`, by each stem of their names and contents. */
  byStem: Map<string, number[]>;
  /** The same, by their names and those of their indices. */
  byName: Map<string, number[]>;
}

export const fieldText = ({ path, description }: Field) => `${path} ${description ?? ''}`;
export const nameStems = memoized((target: Target) => stemsOf(target.name));
export const contentStems = memoized(({ fields, description }: Profile) =>
  stemsOf(`${description ?? ''} ${fields.map(fieldText).join(' ')}`),
);

function placesBy(candidates: Candidate[], keysOf: (candidate: Candidate) => string[]) {
  const places = new Map<string, number[]>();
  for (const [place, candidate] of candidates.entries()) {
    for (const key of keysOf(candidate)) {
      const known = places.get(key);
      if (known) known.push(place);
      else places.set(key, [place]);
    }
  }
  return places;
}

/** Bounded by fields, since a concordance keeps its profiles alive. */
const built = new LRUCache<Target[], Concordance>({
  maxSize: 2 * FIELD_BUDGET,
  sizeCalculation: ({ candidates }) =>
    candidates.reduce((sum, { profile }) => sum + profile.fields.length + 1, 100),
});

/** It is built again when the targets are others, or one of their mappings has been read anew. */
export function concordanceOf(targets: Target[]): Concordance {
  const known = built.get(targets);
  if (known?.candidates.every(({ target, profile }) => profile === profileOf(target))) return known;
  const candidates = targets
    .map((target) => ({ target, profile: profileOf(target), score: 0 }))
    .sort((a, b) => a.target.name.length - b.target.name.length);
  const concordance = {
    candidates,
    byStem: placesBy(candidates, ({ target, profile }) => [...nameStems(target), ...contentStems(profile)]),
    byName: placesBy(candidates, ({ target }) => [target.name, ...target.indices]),
  };
  built.set(targets, concordance);
  return concordance;
}
