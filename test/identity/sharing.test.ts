import { beforeAll, describe, expect, it } from 'vitest';
import { useApp } from '../support/app.ts';
import { delegates } from '../support/family.ts';
import { agent } from '../support/fixtures.ts';
import { says } from '../support/scripted-model.ts';

const app = useApp();
const people = {};

beforeAll(async () => {
  for (const name of ['owner', 'guest', 'stranger']) {
    const client = await app.user(name);
    people[name] = { ...client, id: (await client.get('/api/roundhouse/me')).user.id };
  }
});

const allowed = async (client, method, path, body = undefined) => {
  const { status } = await client.request(method, path, body);
  expect([200, 404]).toContain(status);
  return status === 200;
};

describe('an agent', () => {
  it.each([
    ['private', undefined, []],
    ['shared', undefined, ['see', 'run']],
    ['public', undefined, ['see', 'run', 'edit']],
    ['private', 'user', ['see', 'run']],
    ['private', 'editor', ['see', 'run', 'edit']],
    ['public', 'user', ['see', 'run', 'edit']],
    ['private', 'manager', ['see', 'run', 'edit', 'open', 'share', 'delete']],
  ])('that is %s lets a user with the role %s: %j', async (access_mode, role, expected) => {
    const { owner, guest } = people;
    const id = `${access_mode}-${role}`;
    const path = `/agents/${id}`;
    await owner.post('/agents', agent(id, {}, { access_control: { access_mode } }));
    const entries = role ? [{ type: 'user', name: 'guest', role }] : [];
    await owner.put(`${path}/access_control`, { entries });
    app.model.respond(says('Hi'));

    expect((await guest.get('/agents')).results.some((it) => it.id === id)).toBe(expected.includes('see'));
    const tries = {
      see: await allowed(guest, 'GET', path),
      run: await allowed(guest, 'POST', '/converse', { input: 'Hi', agent_id: id }),
      edit: await allowed(guest, 'PUT', path, { name: 'Changed' }),
      open: await allowed(guest, 'PUT', path, { visibility: access_mode === 'public' ? 'shared' : 'public' }),
      share: await allowed(guest, 'PUT', `${path}/access_control`, { entries }),
      delete: await allowed(guest, 'DELETE', path),
    };
    expect(Object.keys(tries).filter((what) => tries[what])).toEqual(expected);
  });

  it('shows a non-manager only their own entry, drops the owner, and refuses duplicates', async () => {
    const { owner, guest, stranger } = people;
    await owner.post('/agents', agent('team'));
    const entry = ({ id }) => ({ type: 'user', id, role: 'user' });
    const path = '/agents/team/access_control';
    const { entries } = await owner.put(path, { entries: [owner, guest, stranger].map(entry) });
    expect(entries).toEqual(
      [guest, stranger].map((user) => ({ ...entry(user), added_at: expect.any(String) })),
    );
    expect(await guest.get(path)).toEqual({
      access_control: { access_mode: 'private', entries: [entries[0]] },
      permissions: { update_access_control: false },
    });
    expect((await app.admin.get(path)).access_control.entries).toEqual(entries);
    expect((await owner.request('PUT', path, { entries: [entry(guest), entry(guest)] })).status).toBe(400);
  });

  it("keeps its approvals and workflows from an editor's reach", async () => {
    const { owner, guest } = people;
    const approvals = { auto_approved_apis: { elasticsearch: ['indices.create'] } };
    await owner.post('/agents', agent('guarded', { approvals }, { visibility: 'public' }));
    const status = async (configuration) =>
      (await guest.request('PUT', '/agents/guarded', { configuration })).status;
    expect(await status({ approvals, instructions: 'Same approvals' })).toBe(200);
    expect(await status({ approvals: { auto_approved_apis: { elasticsearch: ['*'] } } })).toBe(400);
    expect(await status({ workflow_ids: ['any'] })).toBe(400);
  });
});

describe('a conversation', () => {
  const reach = async (client, id) => ({
    listed: (await client.get('/conversations')).results.some((it) => it.id === id),
    read: await allowed(client, 'GET', `/conversations/${id}`),
    continued: await allowed(client, 'POST', '/converse', { input: 'Me too', conversation_id: id }),
  });
  const ALL = { listed: true, read: true, continued: true };
  const NONE = { listed: false, read: false, continued: false };

  it("is its owner's alone, then its members', then everyone's, then its owner's again", async () => {
    const { owner, guest, stranger } = people;
    app.model.respond(says('Hi'));
    const { conversation_id: id } = await owner.converse('Mine');
    const share = (access_mode, ...members) =>
      owner.put(`/conversations/${id}/access_control`, {
        access_mode,
        entries: members.map((it) => ({ type: 'user', id: it.id, role: 'member' })),
      });

    expect([await reach(guest, id), await reach(app.admin, id)]).toEqual([NONE, NONE]);
    await share('private', guest);
    expect([await reach(guest, id), await reach(stranger, id)]).toEqual([ALL, NONE]);
    await expect(share('public', guest)).rejects.toThrow('400');
    await share('public');
    expect(await reach(stranger, id)).toEqual(ALL);
    expect(await allowed(guest, 'DELETE', `/conversations/${id}`)).toBe(false);
    expect(
      await allowed(guest, 'PUT', `/conversations/${id}/access_control`, { access_mode: 'private' }),
    ).toBe(false);
    await share('private');
    expect([await reach(guest, id), await reach(owner, id)]).toEqual([NONE, ALL]);
    const { rounds } = await owner.get(`/conversations/${id}`);
    expect(rounds.map(({ author }) => author.username)).toEqual(['owner', 'guest', 'stranger', 'owner']);
  });

  it('follows access to its agent, and stays with its owner when the agent is deleted', async () => {
    const { owner, guest } = people;
    app.model.respond(says('Hi'));
    await owner.post('/agents', agent('passing', {}, { visibility: 'shared' }));
    const { conversation_id: id } = await owner.converse('Ours', {
      agent_id: 'passing',
      access_control: { access_mode: 'public' },
    });
    expect(await reach(guest, id)).toEqual(ALL);
    await owner.put('/agents/passing', { visibility: 'private' });
    expect(await reach(guest, id)).toEqual(NONE);
    await owner.delete('/agents/passing');
    expect([await reach(guest, id), await reach(owner, id)]).toEqual([NONE, { ...ALL, continued: false }]);
  });

  it("is not opened to others by a new agent that takes its deleted agent's id", async () => {
    const { owner, stranger } = people;
    app.model.respond(says('Hi'));
    await owner.post('/agents', agent('payroll'));
    const { conversation_id: id } = await owner.converse('Salaries', {
      agent_id: 'payroll',
      access_control: { access_mode: 'public' },
    });
    await owner.delete('/agents/payroll');
    await stranger.post('/agents', agent('payroll'));
    expect(await reach(stranger, id)).toEqual(NONE);
    expect((await stranger.post('/agents/payroll/consumption', {})).results).toEqual([]);
    expect(await reach(owner, id)).toEqual({ ...ALL, continued: false });
  });

  it('shows its members a subagent whose agent is newer than the conversation', async () => {
    const { owner, guest } = people;
    const { id } = await owner.post('/conversations', { access_control: { access_mode: 'public' } });
    await owner.post('/agents', agent('recent', { subagent_ids: ['_self'] }, { visibility: 'shared' }));
    app.model.script(delegates('Count'), says('Three'), says('Done'));
    const { steps } = await owner.converse('Go', { conversation_id: id, agent_id: 'recent' });
    expect(await allowed(guest, 'GET', `/conversations/${steps[0].subagent.conversation_id}`)).toBe(true);
  });

  it('is not renamed by an owner who has lost its agent, and is told 404', async () => {
    const { owner, guest } = people;
    await owner.post('/agents', agent('lent', {}, { visibility: 'shared' }));
    const { id } = await guest.post('/conversations', { agent_id: 'lent', title: 'Before' });
    await owner.put('/agents/lent', { visibility: 'private' });
    expect(await allowed(guest, 'PUT', `/conversations/${id}`, { title: 'After' })).toBe(false);
    expect(await allowed(guest, 'POST', `/conversations/${id}/_rename`, { title: 'After' })).toBe(false);
    await owner.put('/agents/lent', { visibility: 'shared' });
    expect((await guest.get(`/conversations/${id}`)).title).toBe('Before');
  });
});
