import type { JsonObject } from '../../core/json.ts';
import { type Field, readFields } from '../../elasticsearch/fields.ts';
import { tierFilter } from '../../elasticsearch/frozen.ts';
import { type Hit, searchDocuments } from '../../elasticsearch/search.ts';
import type { Resource } from '../../tools/result.ts';
import type { ToolContext } from '../../tools/tool.ts';
import type { Target } from '../discovery/families.ts';
import { rankFields } from '../discovery/rank.ts';
import { profileOf } from '../discovery/survey.ts';
import { type Term, termsOf } from '../discovery/words.ts';
import { type FrozenChoice, frozenNotes } from '../frozen.ts';
import { isRejection } from '../querying/rejection.ts';
import { abridge } from './snippets.ts';

export interface RelevanceSearch {
  question: string;
  pattern: string;
  targets: Target[];
  limit: number;
  frozen: FrozenChoice;
}

const TEXT_TYPE = /(?:^|\|)(?:match_only_|pattern_|semantic_)?text(?:$|\|)/;
/** Each word in each field is a clause, and a cluster may allow as few as 1,024. */
const MOST_CLAUSES = 1_000;
const MOST_KEYWORD_FIELDS = 100;
const FROZEN_TIMEOUT_MS = 240_000;
/** The usual constant of reciprocal rank fusion. */
const RANK_CONSTANT = 60;

function mappedFields(targets: Target[]): Field[] {
  return [...new Set(targets.map(profileOf))].flatMap(({ fields }) => fields);
}

/** Whether the mappings are known and have only exact values, in which there are no words to find. */
export function lacksText(targets: Target[]): boolean {
  const fields = mappedFields(targets);
  return fields.length > 0 && !fields.some(({ type }) => TEXT_TYPE.test(type));
}

function matchAny(fields: Field[], question: string): JsonObject {
  const should = fields.map(({ path, nestedIn = [] }) =>
    nestedIn.reduceRight<JsonObject>(
      (query, parent) => ({ nested: { path: parent, query, ignore_unmapped: true } }),
      // Lenient, since one field that cannot be searched, as ECS's event.original, would fail the shard.
      { match: { [path]: { query: question, lenient: true } } },
    ),
  );
  return { bool: { should, minimum_should_match: 1 } };
}

/** Word scores and vector scores are not on one scale, so lists are merged by rank. */
function fuse(lists: Hit[][]): Hit[] {
  const fused = new Map<string, { hit: Hit; score: number }>();
  for (const [rank, hit] of lists.flatMap((hits) => [...hits.entries()])) {
    const key = `${hit._index}/${hit._id}`;
    fused.set(key, { hit, score: (fused.get(key)?.score ?? 0) + 1 / (RANK_CONSTANT + rank + 1) });
  }
  return [...fused.values()].sort((a, b) => b.score - a.score).map(({ hit }) => hit);
}

function toResource({ _id: id, _index: index, _source = {}, highlight }: Hit, terms: Term[]): Resource {
  const { content, partial } = abridge(_source, terms);
  const title = typeof content.title === 'string' ? content.title : undefined;
  // Where text was cut, the passages that matched by meaning may share no word with the question.
  return {
    reference: { id, index },
    title,
    partial,
    content: partial && highlight ? { ...content, _passages: highlight } : content,
  };
}

/** The documents of a whole pattern that best match some words. No model is asked. */
export async function searchByRelevance(context: ToolContext, search: RelevanceSearch) {
  const { question, pattern, targets, limit, frozen } = search;
  const { signal } = context;
  const cluster = await context.cluster();
  const [{ fields, notes: unread }, leftOut] = await Promise.all([
    readFields(cluster, pattern, { includeFrozen: frozen.include, signal }),
    frozenNotes(cluster, pattern, frozen, signal),
  ]);
  // Field capabilities show `semantic_text` as `text`; only a mapping tells them apart.
  const mapped = mappedFields(targets);
  const semanticPaths = new Set(
    [...mapped, ...fields].filter(({ type }) => type === 'semantic_text').map(({ path }) => path),
  );

  const terms = termsOf(question);
  const text = rankFields(
    fields.filter(({ type }) => TEXT_TYPE.test(type)),
    terms,
  );
  const keywords = fields.filter(({ type, multiField }) => type === 'keyword' && !multiField);
  const words = question.match(/[\p{L}\p{N}]+/gu)?.length ?? 1;
  const searchedText = text.slice(0, Math.max(1, Math.floor((MOST_CLAUSES - MOST_KEYWORD_FIELDS) / words)));
  const semantic = searchedText.filter(({ path }) => semanticPaths.has(path));
  // A keyword field matches only as a whole, such as an id or a name, and costs one clause.
  const lexical = [
    ...searchedText.filter(({ path }) => !semanticPaths.has(path)),
    ...rankFields(keywords, terms).slice(0, MOST_KEYWORD_FIELDS),
  ];

  const run = (group: Field[], extra?: JsonObject) => {
    const filter = tierFilter(frozen.include);
    const query = { bool: { must: [matchAny(group, question)], filter: filter && [filter] } };
    return searchDocuments(cluster, pattern, {
      query: { ignore_unavailable: true },
      body: { size: limit, query, ...extra },
      signal,
      timeoutMs: frozen.include ? FROZEN_TIMEOUT_MS : undefined,
    });
  };
  const passages = Object.fromEntries(
    semantic.map(({ path }) => [path, { number_of_fragments: 2, order: 'score' }]),
  );
  // An engine that refuses nested queries can still search the other fields.
  const runLexical = () =>
    run(lexical).catch(async (error) => {
      const flat = lexical.filter(({ nestedIn }) => !nestedIn);
      if (!isRejection(error) || flat.length === lexical.length || flat.length === 0) throw error;
      const answer = await run(flat);
      return { ...answer, notes: [...answer.notes, `Nested fields were not searched. ${error.message}`] };
    });
  const answers = await Promise.all([
    ...(lexical.length > 0 ? [runLexical()] : []),
    ...(semantic.length > 0 ? [run(semantic, { highlight: { fields: passages } })] : []),
  ]);

  const hits = fuse(answers.map((answer) => answer.hits));
  const total = Math.max(hits.length, ...answers.map((answer) => answer.total?.value ?? 0));
  const exact = answers.length === 1 && answers[0]?.total?.relation !== 'gte';
  const notes = [
    ...(total > limit
      ? [`Cut: these are the best ${limit} of ${exact ? '' : 'at least '}${total} matching documents.`]
      : []),
    ...(text.length > searchedText.length
      ? [
          `Only ${searchedText.length} of ${text.length} text fields were searched. Name an index, or use fewer words.`,
        ]
      : []),
    ...(answers.length === 0 && leftOut.length === 0 ? [`"${pattern}" has no text to search.`] : []),
    ...new Set([...answers.flatMap((answer) => answer.notes), ...unread]),
    ...leftOut,
  ];
  return { resources: hits.slice(0, limit).map((hit) => toResource(hit, terms)), notes };
}
