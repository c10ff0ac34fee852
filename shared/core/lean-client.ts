import type { DynamoDBClientResolvedConfig } from '@aws-sdk/client-dynamodb';
import aws4 from 'aws4';

type Signing = Pick<DynamoDBClientResolvedConfig, 'signer' | 'credentials' | 'region'>;
type SdkClient = { config: Signing; middlewareStack: { remove(name: string): unknown } };
type Headers = Record<string, string> & { Authorization: string };

/** Trims what a JSON client spends on each call, for the two that a round calls a dozen times. */
export function lean<Client extends SdkClient>(client: Client, service: string): Client {
  const signer = quickSigner(client.config, service);
  client.config.signer = async () => signer;
  // One has no logger to write to, and the other only tells AWS which of the SDK's features are in use.
  for (const name of ['loggerMiddleware', 'getUserAgentMiddleware']) client.middlewareStack.remove(name);
  return client;
}

/** aws4 gives the signature that the SDK's own signer would. The SDK still supplies the credentials and the time. */
function quickSigner(config: Signing, service: string): Awaited<ReturnType<Signing['signer']>> {
  return {
    async sign(request, { signingDate = Date.now() } = {}) {
      const { method, path, body } = request;
      const dated = { ...request.headers, 'x-amz-date': basicTime(signingDate) };
      const unsigned = { service, region: await config.region(), method, path, body, headers: dated };
      const { Authorization, ...headers } = aws4.sign(unsigned, await config.credentials())
        .headers as Headers;
      // In lower case, where the SDK looks to see which credentials were refused.
      return { ...request, headers: { ...headers, authorization: Authorization } };
    },
  };
}

const basicTime = (at: string | number | Date) => new Date(at).toISOString().replace(/[-:]|\.\d+/g, '');
