// What the console's tests and the benchmarks both need of a browser.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
const FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

function findChromium() {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) =>
    NAMES.map((name) => join(folder, name)),
  );
  const found = process.env.CHROMIUM ?? onPath.find(existsSync);
  if (!found) throw new Error('Install Chromium, or set CHROMIUM to its path.');
  return found;
}

export const launchChromium = () => chromium.launch({ executablePath: findChromium(), args: FLAGS });

export const DESKTOP = { viewport: { width: 1280, height: 820 }, locale: 'en-US', reducedMotion: 'reduce' };

export async function signIn(page, url, key) {
  await page.goto(`${url}#key=${encodeURIComponent(key)}`);
  await page.locator('.shell').waitFor();
}

/** CPU time of the page's main thread during `act`, which depends little on what else the machine is doing. */
export async function busyMs(page, act) {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send('Performance.enable', { timeDomain: 'threadTicks' });
  const soFar = async () =>
    1000 *
    (await devtools.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'TaskDuration').value;
  const before = await soFar();
  await act();
  const spent = (await soFar()) - before;
  await devtools.detach();
  return spent;
}
