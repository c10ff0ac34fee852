import { waitAtMost } from '../../core/concurrency.ts';
import { PlatformError } from '../../core/errors.ts';
import { memoized } from '../../core/lazy.ts';
import { clusterCache } from '../../elasticsearch/cache.ts';
import type { Cluster } from '../../elasticsearch/cluster.ts';
import { frozenIndices } from '../../elasticsearch/frozen.ts';
import type { Candidate } from './concordance.ts';
import { describeField, describeFields, describeTarget, queryableFields } from './describe.ts';
import { type Examples, examplesOf } from './examples.ts';
import type { Target } from './families.ts';
import { overview } from './overview.ts';
import { rankTargets } from './rank.ts';
import { type Profile, surveyTargets } from './survey.ts';
import { termsOf } from './words.ts';

export interface DigestOptions {
  signal: AbortSignal;
  includeFrozen: boolean;
}

/** In characters: about 800 tokens, since names take more tokens than prose does. */
export const DIGEST_BUDGET = 2_400;
const LONGEST_WAIT_MS = 4_000;
const EXTRAS_WAIT_MS = 750;
/** Past this many targets, one that the question does not point to is only named. */
const FEW_TARGETS = 40;
const MOST_DETAILED = 8;
const MOST_SAMPLED = 6;
const SHORTEST_LINE = 160;

const cachedTargets = clusterCache<Target[]>({
  ttl: 5_000,
  maxSize: 100_000,
  sizeOf: ({ length }) => length,
});

/**
 * The caller's indices and their fields, for a model's context. When all of it fits the budget, the text is
 * the same for every question. Only an abort rejects; a failed or slow cluster gives a sentence that says so.
 */
export async function indexDigest(
  cluster: Cluster,
  question: string,
  options: DigestOptions,
): Promise<string> {
  const digest = async () => {
    const [targets] = await Promise.all([
      cachedTargets(cluster, '*', () => surveyTargets(cluster, '*'), options.signal),
      waitAtMost(EXTRAS_WAIT_MS, frozenOf(cluster, '*', options)),
    ]);
    return describeTargets(cluster, { pattern: '*', targets, question, budget: DIGEST_BUDGET }, options);
  };
  try {
    return (await waitAtMost(LONGEST_WAIT_MS, digest())) ?? 'The indices could not be listed in time.';
  } catch (error) {
    options.signal.throwIfAborted();
    return `The indices could not be listed. ${error instanceof PlatformError ? error.message : ''}`.trim();
  }
}

const frozenOf = async (cluster: Cluster, pattern: string, { includeFrozen, signal }: DigestOptions) =>
  includeFrozen ? [] : frozenIndices(cluster, pattern, signal);

interface Subject {
  pattern: string;
  targets: Target[];
  question: string;
  budget: number;
}

export async function describeTargets(
  cluster: Cluster,
  subject: Subject,
  options: DigestOptions,
): Promise<string> {
  const { pattern, targets, question, budget } = subject;
  if (targets.length === 0) return 'There are no indices that you can query.';
  const few = targets.length <= FEW_TARGETS;
  const [ranked, frozenNames] = await Promise.all([
    rankTargets(cluster, targets, question, { ...options, detailed: few ? FEW_TARGETS : MOST_DETAILED }),
    waitAtMost(EXTRAS_WAIT_MS, frozenOf(cluster, pattern, options)),
  ]);
  const frozen = new Set(frozenNames);
  const sample = async (candidates: Candidate[]) => {
    const sampling = candidates.map((candidate) => examplesOf(cluster, candidate, options.signal));
    return Promise.all(sampling.map((examples) => waitAtMost(EXTRAS_WAIT_MS, examples)));
  };

  if (few) {
    const byName = ranked.toSorted((a, b) => (a.target.name < b.target.name ? -1 : 1));
    if (listAll(byName, frozen, []).length <= budget) {
      const examples = await sample(byName.slice(0, MOST_SAMPLED));
      while (listAll(byName, frozen, examples).length > budget) examples.pop();
      return listAll(byName, frozen, examples);
    }
  }
  const best = varied(few ? ranked : ranked.filter(({ score }) => score > 0));
  return listBest(best, await sample(best.slice(0, 2)), frozen, subject);
}

function listAll(
  candidates: Candidate[],
  frozen: ReadonlySet<string>,
  examples: (Examples | undefined)[],
): string {
  const lines = candidates.map((candidate, index) => {
    const fields = queryableFields(candidate.profile).map((field) => describeField(field, examples[index]));
    return describeTarget(candidate, frozen) + (fields.join(', ') || 'no fields');
  });
  return ['Indices that you can query, with their fields:', ...lines].join('\n');
}

/** Lets no more than two indices of one mapping through, so that look-alikes do not crowd out the rest. */
function varied(ranked: Candidate[]): Candidate[] {
  const seen = new Map<Profile, number>();
  const isFresh = ({ profile }: Candidate) => {
    const count = (seen.get(profile) ?? 0) + 1;
    seen.set(profile, count);
    return count <= 2 || profile.fields.length === 0;
  };
  return ranked.values().filter(isFresh).take(MOST_DETAILED).toArray();
}

const namesOf = memoized((targets: Target[]) => targets.map(({ name }) => name));

function listBest(
  best: Candidate[],
  examples: (Examples | undefined)[],
  frozen: ReadonlySet<string>,
  { targets, question, budget }: Subject,
): string {
  const terms = termsOf(question);
  const lines = best.length > 0 ? ['Indices that may suit the question, with their main fields:'] : [];
  const shown = new Set<string>();
  let left = budget * (targets.length > 1 ? 0.75 : 0.95);
  for (const [index, candidate] of best.entries()) {
    const head = describeTarget(candidate, frozen);
    const share = index === best.length - 1 ? left : Math.max(left * 0.6, SHORTEST_LINE + head.length);
    if (share > left || share < SHORTEST_LINE + head.length) break;
    const line = head + describeFields(candidate.profile, terms, share - head.length, examples[index]);
    lines.push(line);
    shown.add(candidate.target.name);
    left -= line.length + 1;
  }
  const others = targets.length - shown.size;
  const lead = `Other indices (${others}), whose fields you must look up: `;
  if (others > 0)
    lines.push(lead + overview(namesOf(targets), budget - lines.join('\n').length - lead.length - 1, shown));
  return lines.join('\n');
}
