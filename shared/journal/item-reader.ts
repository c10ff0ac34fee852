import {
  type AttributeValue,
  BatchGetItemCommand,
  type DynamoDBClient,
  GetItemCommand,
} from '@aws-sdk/client-dynamodb';

export type Item = Record<string, AttributeValue>;

/** DynamoDB's limit. */
const MAX_BATCH = 100;

type Wanted = PromiseWithResolvers<Item | undefined> & { key: Item };

const nameOf = ({ pk, sk }: Item) => JSON.stringify([pk?.S, sk?.S]);

/** Consistent reads by key. Those that are asked for together go in one call, which costs the same units. */
export class ItemReader {
  readonly #client: DynamoDBClient;
  readonly #table: string;
  #gathering = new Map<string, Wanted>();

  constructor(client: DynamoDBClient, table: string) {
    this.#client = client;
    this.#table = table;
  }

  read(key: Item): Promise<Item | undefined> {
    if (this.#gathering.size === 0) queueMicrotask(() => this.#send());
    const name = nameOf(key);
    const wanted = this.#gathering.get(name) ?? { key, ...Promise.withResolvers<Item | undefined>() };
    if (this.#gathering.set(name, wanted).size === MAX_BATCH) this.#send();
    return wanted.promise;
  }

  #send(): void {
    const batch = this.#gathering;
    this.#gathering = new Map();
    if (batch.size > 1) {
      this.#readTogether(batch).catch((error) => {
        for (const { reject } of batch.values()) reject(error);
      });
    } else for (const { key, resolve } of batch.values()) resolve(this.#readAlone(key));
  }

  async #readAlone(Key: Item): Promise<Item | undefined> {
    const read = new GetItemCommand({ TableName: this.#table, Key, ConsistentRead: true });
    return (await this.#client.send(read)).Item;
  }

  async #readTogether(batch: Map<string, Wanted>): Promise<void> {
    const table = this.#table;
    const Keys = Array.from(batch.values(), ({ key }) => key);
    const { Responses, UnprocessedKeys } = await this.#client.send(
      new BatchGetItemCommand({ RequestItems: { [table]: { Keys, ConsistentRead: true } } }),
    );
    const found = new Map(Responses?.[table]?.map((item) => [nameOf(item), item]));
    // A key that DynamoDB put off is not a missing item. Alone, it gets the SDK's retries.
    const putOff = new Set(UnprocessedKeys?.[table]?.Keys?.map(nameOf));
    for (const [name, { key, resolve }] of batch)
      resolve(putOff.has(name) ? this.#readAlone(key) : found.get(name));
  }
}
