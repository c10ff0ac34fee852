import { beforeAll, describe, expect, it } from 'vitest';
import { useApp } from '../support/app.ts';
import { itemBytes } from '../support/aws-tap.ts';
import { agent, echoTool, noise, textOf, toolReplies, toolSteps, withTools } from '../support/fixtures.ts';
import { calls, fails, says } from '../support/scripted-model.ts';

const WINDOW_TOKENS = 40_000;
const app = useApp({ environment: { MODEL_CONTEXT_TOKENS: `${WINDOW_TOKENS}` } });
const agent_id = 'echoer';

beforeAll(async () => {
  await app.admin.post('/tools', echoTool('echo'));
  await app.admin.post('/agents', agent(agent_id, withTools('echo')));
});

function clusterReturns(values) {
  app.cluster.answer = () => ({ body: { columns: [{ name: 'text', type: 'keyword' }], values } });
}

const isSummaryRequest = (request) => !request.tools;
const sizeOf = (request) => Buffer.byteLength(JSON.stringify(request.messages));

describe('large payloads', () => {
  it('keeps a 5 MB tool result whole, and lets the model page through a preview', async () => {
    const values = Array.from({ length: 900 }, (_, row) => [`${row}:${noise(2000, row + 1)}`]);
    expect(Buffer.byteLength(JSON.stringify(values))).toBeGreaterThan(5 * 2 ** 20);
    clusterReturns(values);
    const readOn = (request) => {
      const [, ref, offset] = /ref "([\d.]+)" and offset (\d+)/.exec(toolReplies(request).at(-1));
      return calls('read_result', { ref, offset: Number(offset) });
    };
    app.model.script(calls('echo', { n: 1 }), readOn, says('Big'));
    const { conversation_id } = await app.admin.converse('Fetch', { agent_id });

    const [preview, page] = app.model.requests.slice(1).map((request) => toolReplies(request).at(-1));
    const rowsIn = (text) => [...text.matchAll(/^(\d+):/gm)].map(([, row]) => Number(row));
    const seen = [...rowsIn(preview), ...rowsIn(page)];
    expect(preview).toContain('900 rows');
    expect(rowsIn(page).length).toBeGreaterThan(3);
    expect(seen).toEqual(seen.map((_, row) => row));

    const { rounds } = await app.admin.get(`/conversations/${conversation_id}`);
    expect(toolSteps(rounds[0])[0].results[1].data.values).toEqual(values);
    const items = app.aws.calls.flatMap(({ input }) => input.Item ?? []);
    expect(Math.max(...items.map(itemBytes))).toBeLessThan(40_000);
  });

  it('keeps a 1 MB multi-byte message whole, and fits what the model sees to its window', async () => {
    const message = `😀${noise(360_000)}`;
    expect(Buffer.byteLength(message)).toBeGreaterThan(2 ** 20);
    app.model.script(says('Long'));
    const { conversation_id } = await app.admin.converse(message, { agent_id });

    expect((await app.admin.get(`/conversations/${conversation_id}`)).rounds[0].input.message).toBe(message);
    expect(sizeOf(app.model.requests[0])).toBeLessThan(WINDOW_TOKENS * 3.3);
    expect(textOf(app.model.requests[0])).toMatch(/😀.*Cut here.*read_result/s);
  });

  it("leaves the message and its results room when the agent's instructions seem to fill the window", async () => {
    const instructions = 'Be thorough. '.repeat((WINDOW_TOKENS * 2.7) / 13);
    await app.admin.post('/agents', agent('wordy', { ...withTools('echo'), instructions }));
    const [message, cell] = ['Please. '.repeat(100), 'x'.repeat(1000)];
    clusterReturns([[cell]]);
    app.model.script(calls('echo', { n: 1 }), says('Done'));
    await app.admin.converse(message, { agent_id: 'wordy' });

    expect(app.model.requests.at(-1).messages[1].content).toBe(message);
    expect(toolReplies(app.model.requests.at(-1)).at(-1)).toContain(cell);
  });

  it('keeps whole numbers past 2^53 exact, to the model and back from storage', async () => {
    app.cluster.answer = () => ({
      body: '{"columns":[{"name":"n","type":"long"}],"values":[[9007199254740993]]}',
    });
    app.model.script(calls('echo', { n: 1 }), says('Exact'));
    const { conversation_id } = await app.admin.converse('Fetch', { agent_id });
    expect(toolReplies(app.model.requests[1])[0]).toContain('9007199254740993');
    expect((await app.admin.request('GET', `/conversations/${conversation_id}`)).text).toContain(
      '[[9007199254740993]]',
    );
  });
});

describe('a long conversation', () => {
  it('shrinks old results in batches, forgets no message, and reads no more as it grows', async () => {
    clusterReturns(Array.from({ length: 60 }, (_, row) => [`row ${row} ${'data '.repeat(12)}`]));
    app.model.respond((request) =>
      request.messages.at(-1).role === 'tool' ? says('Seen.') : calls('echo', { n: 1 }),
    );
    let conversation_id: string | undefined;
    const reads = [];
    for (let round = 0; round < 40; round++) {
      app.aws.calls.length = 0;
      ({ conversation_id } = await app.admin.converse(`Question ${round}.`, { agent_id, conversation_id }));
      reads.push(
        app.aws.calls.filter(({ fn, action }) => fn === 'converse' && /Query|Get/.test(action)).length,
      );
    }

    const { requests } = app.model;
    const last = requests.at(-1);
    for (let round = 0; round < 40; round++) expect(textOf(last)).toContain(`Question ${round}.`);
    expect(sizeOf(last)).toBeLessThan(60_000);
    expect(toolReplies(last).at(-2)).toContain('row 59');
    const rewrites = requests.filter(
      (request, at) => at > 0 && !textOf(request).startsWith(textOf(requests[at - 1])),
    );
    expect(rewrites.length).toBeLessThan(10);
    expect(rewrites.every((request) => request.messages.at(-1).role === 'user')).toBe(true);
    expect(Math.min(...reads.slice(-10))).toBe(Math.min(...reads.slice(1, 11)));

    const [, ref] = /ref "([\d.]+)"/.exec(toolReplies(last)[0]);
    app.model.script(calls('read_result', { ref }));
    await app.admin.converse('And the first?', { conversation_id });
    expect(toolReplies(requests.at(-1)).at(-1)).toContain('row 59');
  });

  it('is summarised before it outgrows the window, and stored whole', async () => {
    app.model.respond((request) =>
      says(isSummaryRequest(request) ? 'Notes: the code word is plum.' : 'word '.repeat(4000)),
    );
    let conversation_id: string | undefined;
    for (let round = 0; round < 12; round++) {
      ({ conversation_id } = await app.admin.converse(`Question ${round}.`, { agent_id, conversation_id }));
    }
    expect(Math.max(...app.model.requests.map(sizeOf))).toBeLessThan(WINDOW_TOKENS * 3.3);
    expect(textOf(app.model.requests.find(isSummaryRequest))).toContain('Question 0.');
    expect(textOf(app.model.requests.at(-1))).toMatch(/code word is plum.*Question 11\./s);

    const { rounds } = await app.admin.get(`/conversations/${conversation_id}`);
    expect(rounds).toHaveLength(12);
    const compacted = rounds.find(({ steps }) => steps.length > 0);
    expect(compacted).toMatchObject({ steps: [{ type: 'compaction' }], model_usage: { llm_calls: 2 } });
  });

  it('survives a model whose window is far smaller than it was said to be', async () => {
    clusterReturns(Array.from({ length: 200 }, (_, row) => [`row ${row} ${'data '.repeat(20)}`]));
    app.model.respond((request) => {
      if (sizeOf(request) > 9000) return fails(400, "This model's maximum context length is 2000 tokens.");
      if (isSummaryRequest(request)) return says('Notes.');
      return request.messages.at(-1).role === 'tool' ? says('word '.repeat(500)) : calls('echo', { n: 1 });
    });
    let conversation_id: string | undefined;
    for (let round = 0; round < 6; round++) {
      const reply = await app.admin.converse(`Question ${round}.`, { agent_id, conversation_id });
      expect(reply.response.message).toContain('word');
      expect(textOf(app.model.requests.at(-1))).toContain(`Question ${round}.`);
      conversation_id = reply.conversation_id;
    }
  });
});
