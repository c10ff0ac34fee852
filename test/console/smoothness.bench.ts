// Prints what the console's busiest moments cost. See docs/console.md for the command.
import { it } from 'vitest';
import { useApp } from '../support/app.ts';
import { says } from '../support/scripted-model.ts';
import { click, field, sees, useBrowser } from './browser.ts';
import { busyMs } from './chromium.ts';
import { longConversation, longTable } from './scale.ts';

const FRAMES = 240;
const TYPED = 'a question '.repeat(10);

const app = useApp();
const open = useBrowser(app);

async function measure(page, what, times, act) {
  const ms = await busyMs(page, () => act().then(() => page.waitForTimeout(1000)));
  console.log(`${what}: ${(ms / times).toFixed(1)} ms`);
}

const scroll = (locator, step) =>
  locator.evaluate(
    async (it, [top, frames]) => {
      for (let frame = 0; frame < frames; frame++)
        await new Promise(requestAnimationFrame).then(() => it.scrollBy({ top }));
    },
    [step, FRAMES],
  );

it.for([1, 300])('%i rounds, all shown', { timeout: 900_000 }, async (rounds) => {
  const page = await open(`/chat/${await longConversation(app, rounds)}`);
  for (let shown = 20; shown < rounds; shown *= 2)
    await click(page, `Show earlier rounds (${rounds - shown})`);
  await sees(page, /^Question 1$/);
  await field(page, 'Message').focus();
  await page.waitForTimeout(3000);
  await measure(page, 'A keystroke', TYPED.length, () => page.keyboard.type(TYPED, { delay: 30 }));
  app.model.script(says('A paragraph with **bold** words.\n\n'.repeat(100)));
  await measure(page, 'A whole answer of 100 paragraphs', 1, () =>
    Promise.all([page.waitForResponse(/last_rounds/), page.keyboard.press('Enter')]),
  );
  await measure(page, 'A frame of scrolling', FRAMES, () => scroll(page.locator('.transcript'), -100));
});

it('10,000 rows', async () => {
  const page = await open(`/chat/${await longTable(app)}`);
  const table = page.locator('.data-table');
  await sees(table, 'row 0');
  await measure(page, 'A frame of scrolling', FRAMES, () => scroll(table, 100));
  await measure(page, 'Sorting by text', 1, () => click(table, 'name'));
});
