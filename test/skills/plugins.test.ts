import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { archiveAddress } from '../../shared/skills/archive.ts';
import { useApp } from '../support/app.ts';
import { agent, toolReplies } from '../support/fixtures.ts';
import { calls, says } from '../support/scripted-model.ts';
import { zipOf } from '../support/zip.ts';

const app = useApp();

const FILES = {
  '.claude-plugin/plugin.json': JSON.stringify({ name: 'Ops Kit', version: '1.2.0', author: 'The ops team' }),
  'skills/triage/SKILL.md':
    '---\nname: Triage\ndescription: Sorts alerts\n---\nLook at severity first.\nThen at age.',
  'skills/triage/notes/levels.md': 'High beats low.',
  'skills/triage/logo.png': new Uint8Array([0x89, 0xff, 0xfe]),
  'commands/handover.md': '# Write a handover\nList open alerts.',
  'hooks/hooks.json': '{}',
};
const renamed = (rename, change = (data) => data) =>
  Object.fromEntries(
    Object.entries(FILES).map(([path, data]) => [
      rename(path),
      typeof data === 'string' ? change(data) : data,
    ]),
  );

let served = Buffer.alloc(0);
let url = '';
const server = createServer((request, response) => {
  if (request.url.startsWith('/moved')) response.writeHead(302, { location: '/kit.zip' }).end();
  else if (request.url === '/kit.zip') response.end(served);
  else response.writeHead(404).end();
});
beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  url = `http://127.0.0.1:${server.address().port}`;
});
afterAll(() => server.close());

const upload = (api, zip, query = '') =>
  api.request('POST', `/plugins/upload${query}`, zip, { headers: { 'content-type': 'application/zip' } });

it('installs from an address, gives an agent its skills, and goes whole when forced', async () => {
  const api = await app.space();
  served = zipOf(FILES);
  const plugin = await api.post('/plugins/install', { url: `${url}/moved?signature=secret` });
  expect(plugin).toMatchObject({
    name: 'Ops Kit',
    version: '1.2.0',
    manifest: { author: { name: 'The ops team' } },
    source_url: `${url}/moved`,
    skill_ids: ['ops-kit-handover', 'ops-kit-triage'],
    unmanaged_assets: { hooks: ['hooks/hooks.json'], agents: [] },
  });
  const listed = async (query) =>
    (await api.get(`/skills${query}`)).results.filter(({ plugin_id }) => plugin_id).length;
  expect([await listed(''), await listed('?include_plugins=true')]).toEqual([0, 2]);
  expect((await api.request('DELETE', '/skills/ops-kit-triage')).status).toBe(400);
  expect((await upload(api, served)).status).toBe(409);
  expect((await upload(api, served, '?plugin_name=second')).body.skill_ids).toContain('second-triage');

  await api.post('/agents', agent('ops', { plugin_ids: [plugin.id] }));
  app.model.script(calls('load_skill', { skill: 'ops-kit-triage', file: 'notes/levels.md' }), says('Read'));
  await api.converse('Triage', { agent_id: 'ops' });
  expect(toolReplies(app.model.requests[1])).toEqual(['High beats low.']);

  expect((await api.request('DELETE', `/plugins/${plugin.id}`)).body.attributes.code).toBe(
    'PLUGIN_USED_BY_AGENTS',
  );
  await api.delete(`/plugins/${plugin.id}?force=true`);
  expect((await api.get('/agents/ops')).configuration.plugin_ids).toEqual([]);
  expect(await listed('?include_plugins=true')).toBe(2);
});

it.each([
  [
    'inside a folder, with macOS clutter',
    { ...renamed((path) => `kit-main/${path}`), '__MACOSX/kit-main/._plugin.json': 'x' },
  ],
  [
    'on Windows',
    renamed(
      (path) => path.replaceAll('/', '\\'),
      (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`,
    ),
  ],
  ['with the manifest at the top', renamed((path) => path.replace('.claude-plugin/', ''))],
  [
    'with front matter that YAML refuses',
    renamed(
      (path) => path,
      (text) => text.replace('name: Triage', 'name: Triage\nhint: [a] [b]: c: d'),
    ),
  ],
  [
    'with a folded description beside a line that YAML refuses',
    renamed(
      (path) => path,
      (text) =>
        text.replace('Triage\ndescription: Sorts', '"Triage"\nhint: [a] [b]\ndescription: >\n  Sorts\n '),
    ),
  ],
])('reads a plugin zipped %s', async (_how, files) => {
  const api = await app.space();
  await upload(api, zipOf(files));
  expect(await api.get('/skills/ops-kit-triage')).toMatchObject({
    name: 'Triage',
    description: 'Sorts alerts',
    content: 'Look at severity first.\nThen at age.',
    referenced_content: [
      { name: 'levels.md', relativePath: './notes/levels.md', content: 'High beats low.' },
    ],
  });
  expect((await api.get('/skills/ops-kit-handover')).description).toBe('Write a handover');
});

it('takes an upload as a form, as a browser or curl -F sends it', async () => {
  const api = await app.space();
  const body = new FormData();
  body.set('file', new Blob([zipOf(FILES)]), 'kit.zip');
  body.set('plugin_name', 'formed');
  const reply = await fetch(`${api.url}${api.prefix}/api/agent_builder/plugins/upload`, {
    method: 'POST',
    headers: { authorization: `ApiKey ${api.key}` },
    body,
  });
  expect((await reply.json()).name).toBe('formed');
});

it.each([
  ['that is no zip', Buffer.from('<html>'), 'not a usable zip'],
  ['without a manifest', zipOf({ 'readme.md': 'Hi' }), 'no .claude-plugin/plugin.json'],
  ['whose manifest has no name', zipOf({ 'plugin.json': '{}' }), '[plugin.json.name]'],
  ['with a path that climbs out', zipOf({ ...FILES, 'skills/../../evil.md': 'x' }), 'invalid relative path'],
  [
    'that unpacks to too much',
    zipOf({ ...FILES, 'skills/triage/big.txt': 'a'.repeat(9 * 2 ** 20) }),
    'may unpack to 8 MB',
  ],
  [
    'with an empty skill',
    zipOf({ ...FILES, 'skills/empty/SKILL.md': '' }),
    '[skills/empty/SKILL.md.content]',
  ],
  [
    'that holds two plugins',
    zipOf({ ...renamed((path) => `a/${path}`), ...renamed((path) => `b/${path}`) }),
    'several plugins',
  ],
])('refuses an archive %s, and installs nothing', async (_what, zip, message) => {
  const { status, body } = await upload(app.admin, zip);
  expect([status, body.message]).toEqual([400, expect.stringContaining(message)]);
  expect((await app.admin.get('/plugins')).results).toEqual([]);
});

it('says what the server answered when a download fails', async () => {
  await expect(app.admin.post('/plugins/install', { url: `${url}/missing.zip` })).rejects.toThrow(
    'answered 404',
  );
});

it("turns a GitHub page's address into its archive's", () => {
  expect(archiveAddress('https://github.com/o/r')).toEqual({
    url: 'https://github.com/o/r/archive/HEAD.zip',
  });
  expect(archiveAddress('https://github.com/o/r/tree/v1/plugins/kit')).toEqual({
    url: 'https://github.com/o/r/archive/v1.zip',
    folder: 'plugins/kit',
  });
  expect(archiveAddress('https://github.com/o/r/releases/download/v1/kit.zip').url).toContain('/releases/');
});

it('also takes skills and commands from the places that the manifest names', async () => {
  const places = { skills: ['./more/', './lone'], commands: './extra/ship.md' };
  const zip = zipOf({
    'plugin.json': JSON.stringify({ name: 'kit', ...places }),
    'commands/usual.md': 'Usual.',
    'extra/ship.md': 'Ship it.',
    'extra/unnamed.md': 'Left out.',
    'lone/SKILL.md': 'Alone.',
    'more/audit/SKILL.md': 'Audit it.',
  });
  const { body } = await upload(await app.space(), zip);
  expect(body.skill_ids).toEqual(['kit-usual', 'kit-ship', 'kit-lone', 'kit-audit']);
});
