import { SendMessageCommand, SQSClient, type SQSClientConfig } from '@aws-sdk/client-sqs';
import * as z from 'zod';
import { lean } from '../core/lean-client.ts';

const MAX_DELAY_SECONDS = 900;

export type QueueName = 'wakeups' | 'work';

/** Every message says what to do and which part of the store it concerns. It never carries content. */
export const QueueMessage = z.looseObject({ type: z.string(), path: z.array(z.string()).min(1) });
export type QueueMessage = z.infer<typeof QueueMessage>;

export class Queues {
  readonly #client: SQSClient;
  readonly #urls: Record<QueueName, string>;

  constructor(urls: Record<QueueName, string>, config: SQSClientConfig) {
    // The signature already covers a message's body, so its MD5 is not checked.
    this.#client = lean(new SQSClient({ useQueueUrlAsEndpoint: false, md5: false, ...config }), 'sqs');
    this.#urls = urls;
  }

  async send(queue: QueueName, message: QueueMessage, delaySeconds: number): Promise<void> {
    await this.#client.send(
      new SendMessageCommand({
        QueueUrl: this.#urls[queue],
        MessageBody: JSON.stringify(message),
        DelaySeconds: Math.min(Math.max(Math.ceil(delaySeconds), 0), MAX_DELAY_SECONDS),
        // The tenant, so that SQS queues fairly between tenants.
        MessageGroupId: message.path[0],
      }),
    );
  }
}
