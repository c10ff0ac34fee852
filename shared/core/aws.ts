import { Agent } from 'undici';
import { SECOND } from './clock.ts';

interface AwsRequest {
  protocol: string;
  hostname: string;
  port?: number;
  path: string;
  method: string;
  headers: Record<string, string>;
  body?: string | Uint8Array;
}

type AwsResponse = { statusCode: number; headers: object; body: Uint8Array };

/** For the SDK clients that exchange small JSON documents: DynamoDB, SQS and KMS. A round makes many such calls. */
export const jsonClientConfig = (timeoutMs: number) => ({
  maxAttempts: 5,
  cacheMiddleware: true,
  cacheEndpoints: true,
  // The SDK's own checks the alphabet first, which takes as long as inflating an entry.
  base64Decoder: (text: string) => Buffer.from(text, 'base64'),
  requestHandler: bufferingHandler(timeoutMs),
});

/** Spares the streams of the SDK's own handler. Any failure to get a whole answer is marked as one to retry. */
function bufferingHandler(timeoutMs: number) {
  const agent = new Agent({
    connectTimeout: 3 * SECOND,
    headersTimeout: timeoutMs,
    bodyTimeout: timeoutMs,
    // With the default of 4 seconds, most rounds would begin with TLS handshakes.
    keepAliveTimeout: 55 * SECOND,
  });
  return {
    handle: ({ protocol, hostname, port, path, method, headers, body }: AwsRequest) =>
      new Promise<{ response: AwsResponse }>((resolve, reject) => {
        const origin = `${protocol}//${hostname}${port ? `:${port}` : ''}`;
        const chunks: Buffer[] = [];
        let head: Omit<AwsResponse, 'body'>;
        agent.dispatch(
          { origin, path, method, headers, body },
          {
            onRequestStart() {},
            onResponseStart(_controller, statusCode, received) {
              head = { statusCode, headers: received };
            },
            onResponseData: (_controller, chunk) => chunks.push(chunk),
            onResponseEnd: () => resolve({ response: { ...head, body: Buffer.concat(chunks) } }),
            onResponseError: (_controller, error) => reject(Object.assign(error, { $retryable: {} })),
          },
        );
      }),
  };
}
