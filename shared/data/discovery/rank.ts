import { mapLimited } from '../../core/concurrency.ts';
import { memoized } from '../../core/lazy.ts';
import type { Cluster } from '../../elasticsearch/cluster.ts';
import type { Field } from '../../elasticsearch/fields.ts';
import {
  type Candidate,
  type Concordance,
  concordanceOf,
  contentStems,
  fieldText,
  nameStems,
} from './concordance.ts';
import type { Target } from './families.ts';
import { fullProfileOf, type Profile } from './survey.ts';
import { scoreByRarity, stemsOf, strength, type Term, termsOf } from './words.ts';

const NAME_WEIGHT = 3;
const NAMED_OUTRIGHT = 100;

const fieldStems = memoized((field: Field) => stemsOf(fieldText(field)));

/** `fuller` has profiles that the concordance lacks. When nothing matches, the answer is its own array. */
function rank(
  { candidates, byStem, byName }: Concordance,
  question: string,
  fuller = new Map<Target, Profile>(),
): Candidate[] {
  const terms = termsOf(question);
  const placesOf = (index: Map<string, number[]>, keys: string[]) =>
    keys.flatMap((key) => index.get(key) ?? []);
  const mentioned =
    question
      .slice(0, 20_000)
      .toLowerCase()
      .match(/[\w*]+(?:[.:-]+[\w*]+)*/g) ?? [];
  const named = new Set(placesOf(byName, [...new Set(mentioned)]));
  const places = new Set([
    ...named,
    ...placesOf(
      byStem,
      terms.flatMap(({ stem, abbreviations }) => [stem, ...abbreviations]),
    ),
    ...placesOf(
      byName,
      [...fuller.keys()].map(({ name }) => name),
    ),
  ]);
  if (places.size === 0) return candidates;

  const features = [...places].flatMap((place) => {
    const { target, profile: known } = candidates[place] ?? {};
    if (!target || !known) return [];
    const profile = fuller.get(target) ?? known;
    // An index with thousands of fields matches most words by chance.
    const contentWeight = 1 / (1 + Math.log10(1 + profile.fields.length / 50));
    return { place, target, profile, name: nameStems(target), content: contentStems(profile), contentWeight };
  });
  const scored = scoreByRarity(
    features,
    terms,
    ({ name, content, contentWeight }, term) =>
      Math.max(NAME_WEIGHT * strength(name, term), contentWeight * strength(content, term)),
    candidates.length,
  );
  const all = [...candidates];
  for (const {
    item: { place, target, profile },
    score,
  } of scored) {
    // A one-word name may be in the question by chance, and has scored as a word already.
    const bonus = named.has(place) && /[-_.\d]/.test(target.name) ? NAMED_OUTRIGHT : 0;
    all[place] = { target, profile, score: score + bonus };
  }
  const matching = all.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
  return matching.concat(all.filter(({ score }) => score === 0));
}

export interface RankOptions {
  /** How many of the best get their full profile, which can take a request each. */
  detailed: number;
  includeFrozen: boolean;
  signal: AbortSignal;
}

/** Targets by how well their names, fields and descriptions fit a question. No model is asked. */
export async function rankTargets(
  cluster: Cluster,
  targets: Target[],
  question: string,
  options: RankOptions,
) {
  const concordance = concordanceOf(targets);
  const ranked = rank(concordance, question);
  const fuller = new Map<Target, Profile>();
  await mapLimited(ranked.slice(0, options.detailed), 8, async ({ target, profile }) => {
    const full = await fullProfileOf(cluster, target, options.includeFrozen, options.signal);
    if (full !== profile) fuller.set(target, full);
  });
  return fuller.size > 0 ? rank(concordance, question, fuller) : ranked;
}

/** The timestamp, then the fields that best fit the terms, then the shallow before the deep. */
export function rankFields(fields: readonly Field[], terms: Term[]): Field[] {
  return scoreByRarity(fields, terms, (field, term) => strength(fieldStems(field), term))
    .map(({ item, score }) => ({
      item,
      score,
      depth: item.path === '@timestamp' ? 0 : item.path.split('.').length,
    }))
    .sort((a, b) => Number(b.depth === 0) - Number(a.depth === 0) || b.score - a.score || a.depth - b.depth)
    .map(({ item }) => item);
}
