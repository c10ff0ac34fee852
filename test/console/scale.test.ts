import { expect, it } from 'vitest';
import { useApp } from '../support/app.ts';
import { calls, gate, says } from '../support/scripted-model.ts';
import { ask, choose, click, downloaded, field, sees, useBrowser } from './browser.ts';
import { longConversation, longTable } from './scale.ts';

const app = useApp();
const open = useBrowser(app);

it('loads a conversation with a table in under 250 KB', async () => {
  app.model.script(calls('platform_core_execute_esql', { query: 'ROW n = 1' }), says('One.'));
  const page = await open(`/chat/${(await app.admin.converse('Count')).conversation_id}`);
  await sees(page, 'Download CSV');
  const bytes = await page.evaluate(() =>
    performance
      .getEntries()
      .filter(({ name, encodedBodySize }) => encodedBodySize && !name.includes('/api/'))
      .reduce((sum, { encodedBodySize }) => sum + encodedBodySize, 0),
  );
  expect(bytes).toBeGreaterThan(100_000);
  expect(bytes).toBeLessThan(250_000);
});

it('opens a long conversation at its end, and reaches its start in order', async () => {
  const page = await open(`/chat/${await longConversation(app, 45)}`);
  const questions = () => page.locator('.message').allTextContents();
  const fromTheEnd = () =>
    page.locator('.transcript').evaluate((it) => it.scrollHeight - it.scrollTop - it.clientHeight);
  await sees(page, 'Download CSV');
  expect(await questions()).toHaveLength(20);
  await expect.poll(fromTheEnd).toBeLessThan(2);

  app.model.script(says('The last.'));
  await ask(page, 'Question 46');
  await sees(page, '1 model call ');
  await expect.poll(fromTheEnd).toBeLessThan(2);
  await click(page, 'Show earlier rounds (25)');
  await sees(page, 'Show earlier rounds (4)');
  const topOf = async (words) => (await page.getByText(words, { exact: true }).boundingBox()).y;
  await expect.poll(async () => Math.abs((await topOf('Question 26')) - 400)).toBeLessThan(300);
  await click(page, 'Show earlier rounds (4)');
  await expect.poll(questions).toEqual(Array.from({ length: 46 }, (_, at) => `Question ${at + 1}`));
});

it('keeps only the rows in view of 10,000 in the page, yet scrolls, sorts and downloads them all', async () => {
  const page = await open(`/chat/${await longTable(app)}`);
  const table = page.locator('.data-table');
  await sees(table, 'row 0');
  await table.evaluate((it) => it.scrollTo({ top: it.scrollHeight }));
  await sees(table, 'row 9999');
  expect(await table.locator('tr').count()).toBeLessThan(50);
  await click(table, 'name');
  await click(table, 'name');
  await sees(table, /^row 0$/);
  const lines = (await downloaded(page, () => click(page, 'Download CSV'))).split('\r\n');
  expect([lines.length, lines[1]]).toEqual([10_001, expect.stringContaining('"9999","row 9999"')]);
});

it('keeps the sidebar current from one listing', async () => {
  const user = await app.user('lister');
  const held = gate();
  app.model.script(says('Old.'), held.hold(says('Slow.')), says('New.'), says('Again.'));
  await user.converse('An old one');
  const slow = user.converse('A slow one');
  await expect.poll(async () => (await user.get('/conversations')).pagination.total).toBe(2);
  const page = await open('/', { key: user.key });
  const list = page.locator('.side-list');
  const shows = (...lines) => expect.poll(() => list.locator('h2, a').allTextContents()).toEqual(lines);
  await shows('Today', 'A slow one', 'An old one');
  const listings = [];
  page.on('request', (it) => it.url().includes('/conversations?') && listings.push(it.url()));

  expect(await list.locator('.mantine-Loader-root').count()).toBe(1);
  held.release();
  await slow;
  await expect.poll(() => list.locator('.mantine-Loader-root').count()).toBe(0);
  await ask(page, 'A new one');
  await shows('Today', 'A new one', 'A slow one', 'An old one');
  await sees(page, 'New.');
  await click(list, 'An old one', 'link');
  await sees(page, 'Old.');
  await ask(page, 'More');
  await shows('Today', 'An old one', 'A new one', 'A slow one');
  await choose(page, 'this conversation', 'Pin');
  await choose(page, 'this conversation', 'Rename');
  await field(page, 'Title').fill('Renamed');
  await click(page, 'Rename');
  await shows('Pinned', 'Renamed', 'Today', 'A new one', 'A slow one');
  await choose(page, 'this conversation', 'Delete');
  await click(page, 'Delete');
  await shows('Today', 'A new one', 'A slow one');
  expect(listings).toEqual([]);
});
