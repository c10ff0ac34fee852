import { type Dispatcher, request } from 'undici';
import { readAtMost } from '../../core/body.ts';
import { PlatformError } from '../../core/errors.ts';

export interface Exchange {
  /** How errors name the other side. */
  server: string;
  dispatcher: Dispatcher;
  method: string;
  headers?: Record<string, string>;
  body?: string;
  signal: AbortSignal;
  maxMegabytes: number;
}

/** One attempt, whatever the status of its answer. */
export async function exchange(url: string, { server, maxMegabytes, ...options }: Exchange) {
  const tooLarge = () =>
    new PlatformError('upstreamError', `${server} answered with more than ${maxMegabytes} MB.`);
  try {
    const { statusCode, headers, body } = await request(url, options);
    const text = new TextDecoder().decode(await readAtMost(body, maxMegabytes * 2 ** 20, tooLarge));
    return { status: statusCode, type: `${headers['content-type']}`, text };
  } catch (error) {
    if (error instanceof PlatformError) throw error;
    const cause = options.signal.aborted ? 'it took too long' : (error as NodeJS.ErrnoException).code;
    throw new PlatformError(
      'unavailable',
      `${server} did not answer (${cause ?? 'the connection broke'}). Check its URL and certificate.`,
    );
  }
}
