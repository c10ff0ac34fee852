import {
  ConditionalCheckFailedException,
  DeleteItemCommand,
  DynamoDBClient,
  type DynamoDBClientConfig,
  PutItemCommand,
  QueryCommand,
} from '@aws-sdk/client-dynamodb';
import { shortId } from '../core/ids.ts';
import { lean } from '../core/lean-client.ts';
import { type Item, ItemReader } from './item-reader.ts';

export type { Item };

export interface Range {
  from?: string;
  to?: string;
  newestFirst?: boolean;
  limit?: number;
}

/** Sorts after every key that this table holds. */
export const LAST_KEY = '\uffff';

const keyOf = (pk: string, sk: string): Item => ({ pk: { S: pk }, sk: { S: sk } });

export const expiry = (at: number | undefined): Item => (at ? { ttl: { N: `${Math.ceil(at / 1000)}` } } : {});

/** The DynamoDB table. Every read is consistent, and every write touches one item. */
export class Table {
  readonly #client: DynamoDBClient;
  readonly #name: string;
  readonly #reader: ItemReader;

  constructor(name: string, config: DynamoDBClientConfig) {
    this.#client = lean(new DynamoDBClient(config), 'dynamodb');
    this.#name = name;
    this.#reader = new ItemReader(this.#client, name);
  }

  get(pk: string, sk: string): Promise<Item | undefined> {
    return this.#reader.read(keyOf(pk, sk));
  }

  async put(pk: string, sk: string, item: Item): Promise<void> {
    await this.#client.send(
      new PutItemCommand({ TableName: this.#name, Item: { ...item, ...keyOf(pk, sk) } }),
    );
  }

  /**
   * Writes only into an empty place or, given a `version`, over a lower one. The token lets a write that
   * the SDK sent again recognise its own first attempt.
   */
  async claim(pk: string, sk: string, item: Item, version?: number): Promise<boolean> {
    const token = { S: shortId(12) };
    const v = version === undefined ? undefined : { N: `${version}` };
    const write = new PutItemCommand({
      TableName: this.#name,
      Item: { ...item, ...keyOf(pk, sk), t: token, ...(v && { v }) },
      ConditionExpression: `attribute_not_exists(pk) OR t = :token${v ? ' OR v < :version' : ''}`,
      ExpressionAttributeValues: { ':token': token, ...(v && { ':version': v }) },
    });
    try {
      await this.#client.send(write);
      return true;
    } catch (error) {
      if (error instanceof ConditionalCheckFailedException) return false;
      throw error;
    }
  }

  async delete(pk: string, sk: string): Promise<void> {
    await this.#client.send(new DeleteItemCommand({ TableName: this.#name, Key: keyOf(pk, sk) }));
  }

  /** Both ends are inclusive. With a `limit`, only the first page is read. */
  async *pages(pk: string, { from, to = LAST_KEY, newestFirst, limit }: Range): AsyncGenerator<Item[]> {
    let start: Item | undefined;
    do {
      const page = await this.#client.send(
        new QueryCommand({
          TableName: this.#name,
          KeyConditionExpression: `pk = :pk AND sk ${from ? 'BETWEEN :from AND' : '<='} :to`,
          ExpressionAttributeValues: {
            ':pk': { S: pk },
            ':to': { S: to },
            ...(from && { ':from': { S: from } }),
          },
          ConsistentRead: true,
          ScanIndexForward: !newestFirst,
          Limit: limit,
          ExclusiveStartKey: start,
        }),
      );
      yield page.Items ?? [];
      start = page.LastEvaluatedKey;
    } while (start && !limit);
  }

  async query(pk: string, range: Range): Promise<Item[]> {
    return (await Array.fromAsync(this.pages(pk, range))).flat();
  }
}
