// Any history that runners, users and subagents could write between them, as a list of moves.
import * as fc from 'fast-check';
import { interruption } from '../../shared/conversations/ending.ts';
import { CONVERSATION } from '../../shared/conversations/fold.ts';
import { emptyHead, fold } from '../../shared/journal/fold.ts';
import { NO_USAGE } from '../../shared/models/model.ts';
import { makeRoom } from '../../shared/rounds/make-room.ts';
import { otherResult, withIds } from '../../shared/tools/result.ts';

const user = { id: 'u', username: 'u' };
const principal = { user };
const FAILED = { type: 'failed', error: { code: 'internalError', message: 'It broke.', status: 500 } };

const unfinished = ({ round }) =>
  round?.status === 'running' ? round.calls.filter(({ result }) => !result) : [];
export const asksModel = ({ round }) => round?.status === 'running' && round.calls.length === 0;
const oneOf = (items, pick, eventsFor) => (items.length > 0 ? eventsFor(items[pick % items.length]) : []);

const reply = ({ notices }, text, calls) => [
  { type: 'notices_read', count: notices.length },
  { type: 'model_replied', text, calls, usage: NO_USAGE },
];

/** Each gives the events of one entry, or none if the move cannot be made now. `id` is new each time. */
const MOVES = {
  ask: (state, { id, text }) =>
    state.round
      ? []
      : [{ type: 'round_started', request: { id, message: `${id} ${text}`, principal, options: {} } }],
  note: (_, { id, text }) => [{ type: 'message_noted', message: `${id} ${text}`, by: user }],
  brief: (state, { text }) =>
    asksModel(state) && state.round.cycles === 0 ? [{ type: 'briefed', text }] : [],
  call(state, { id, pick }) {
    const ids = Array.from({ length: 1 + (pick % 4) }, (_, n) => `${id}.${n}`);
    const calls = ids.map((id) => ({ id, wireId: id, name: 'tool', toolId: 'tool', params: { id } }));
    return asksModel(state) ? reply(state, '', calls) : [];
  },
  answer: (state, { text }) =>
    asksModel(state)
      ? [...reply(state, text, []), { type: 'round_ended', outcome: { type: 'answered' } }]
      : [],
  start: (state, { pick }) =>
    oneOf(unfinished(state), pick, ({ id }) => [{ type: 'call_started', callId: id }]),
  finish: (state, { pick, text }) =>
    oneOf(unfinished(state), pick, ({ id }) => [
      { type: 'call_finished', callId: id, results: withIds([otherResult({ text })]) },
    ]),
  pause: (state, { id, pick }) =>
    oneOf(unfinished(state), pick, ({ id: callId }) => [
      { type: 'paused', prompts: [{ prompt: { type: 'confirmation', id }, callId, binding: '' }] },
    ]),
  resume: ({ round }) =>
    round?.status === 'awaiting_prompt'
      ? [{ type: 'resumed', principal, answers: { [round.prompts[0].prompt.id]: { allow: true } } }]
      : [],
  delegate: (state, { id, pick }) =>
    oneOf(
      unfinished(state).filter(({ child }) => !child),
      pick,
      ({ id: callId }) => [
        {
          type: 'child_started',
          child: {
            executionId: id,
            conversationId: id,
            callId,
            description: 'A task',
            background: pick % 3 > 0,
          },
        },
      ],
    ),
  park: (state) => (unfinished(state).some(({ child }) => child) ? [{ type: 'parked' }] : []),
  report: ({ children }, { pick, text }) =>
    oneOf(
      children.filter(({ result }) => !result),
      pick,
      (child) => [{ type: 'child_finished', child, result: { status: 'completed', response: text } }],
    ),
  interrupt: (state, { pick }) => interruption(state, pick % 2 ? FAILED : { type: 'cancelled' }),
  trim: async (state, { budget }) => (asksModel(state) ? [(await trimmed(state, budget)).event] : []),
};

/** The product's own choice of what to trim, and the text that it gave the model to summarise. */
export async function trimmed(state, budget) {
  const seen = { event: undefined, summarised: '' };
  const complete = async ({ messages }) => {
    seen.summarised = messages[0].text;
    return { text: 'Notes.', usage: NO_USAGE };
  };
  const commit = async (event) => Object.assign(seen, { event });
  await makeRoom(
    {
      runner: { signal: new AbortController().signal, state, commit },
      agent: { model: { complete } },
      live() {},
    },
    budget,
  );
  return seen;
}

const run = fc
  .tuple(fc.constantFrom('word ', 'a line\n', '漢字', '😀'), fc.constantFrom(0, 1, 3, 40, 900, 6000))
  .map(([unit, times]) => unit.repeat(times));
export const texts = fc.array(run, { minLength: 1, maxLength: 2 }).map((runs) => runs.join(''));
export const budgets = fc.integer({ min: 2000, max: 30_000 });

const names = [...Object.keys(MOVES), 'ask', 'call', 'call', 'resume', ...Array(6).fill('finish')];
export const histories = fc.array(
  fc.record({ name: fc.constantFrom(...names), pick: fc.nat(11), text: texts, budget: budgets }),
  { maxLength: 90, size: 'max' },
);

export const withEvents = (head, events) =>
  fold(CONVERSATION, head, { events, slot: head.slot + 1, at: 0, bytes: 0 });

/** Yields each entry with the heads on either side of it. */
export async function* played(moves) {
  let head = emptyHead(CONVERSATION.initial);
  for (const { name, ...given } of moves) {
    const events = await MOVES[name](head.state, { ...given, id: `[${name} ${head.slot}]` });
    if (events.length === 0) continue;
    const before = head;
    head = withEvents(before, events);
    yield { before, events, after: head };
  }
}

/** As providers demand: the calls' results straight after them and in their order, and no other result. */
export function isPaired(context) {
  const awaited = [];
  for (const turn of context) {
    if (turn.role === 'tool' ? awaited.shift() !== turn.callId : awaited.length > 0) return false;
    if (turn.role === 'assistant') awaited.push(...turn.toolCalls.map(({ id }) => id));
  }
  return awaited.length === 0;
}
