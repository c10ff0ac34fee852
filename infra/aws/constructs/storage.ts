import { Duration, RemovalPolicy } from 'aws-cdk-lib';
import { AttributeType, BillingMode, Table } from 'aws-cdk-lib/aws-dynamodb';
import { type IRole, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { Key } from 'aws-cdk-lib/aws-kms';
import { BlockPublicAccess, Bucket, BucketEncryption } from 'aws-cdk-lib/aws-s3';
import { Construct } from 'constructs';
import { TABLE_KEYS } from '../topology.ts';

/** How far back DynamoDB can restore. Deleted blobs are kept as long, so that a restored table finds them. */
const RECOVERY_WINDOW = Duration.days(35);

const PRIVATE_BUCKET = {
  blockPublicAccess: BlockPublicAccess.BLOCK_ALL,
  encryption: BucketEncryption.S3_MANAGED,
  enforceSSL: true,
  removalPolicy: RemovalPolicy.RETAIN,
};

/** Everything that outlives the stack: the table, the blobs, and the key that seals tenants' secrets. */
export class Storage extends Construct {
  readonly table: Table;
  readonly bucket: Bucket;
  readonly key: Key;

  constructor(scope: Construct, id: string) {
    super(scope, id);
    this.table = new Table(this, 'Table', {
      partitionKey: { name: TABLE_KEYS.partition, type: AttributeType.STRING },
      sortKey: { name: TABLE_KEYS.sort, type: AttributeType.STRING },
      timeToLiveAttribute: TABLE_KEYS.expiry,
      billingMode: BillingMode.PAY_PER_REQUEST,
      pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
      deletionProtection: true,
      removalPolicy: RemovalPolicy.RETAIN,
    });
    this.bucket = new Bucket(this, 'Blobs', {
      ...PRIVATE_BUCKET,
      versioned: true,
      lifecycleRules: [{ noncurrentVersionExpiration: RECOVERY_WINDOW, expiredObjectDeleteMarker: true }],
      serverAccessLogsBucket: new Bucket(this, 'BlobAccessLogs', {
        ...PRIVATE_BUCKET,
        lifecycleRules: [{ expiration: Duration.days(90) }],
      }),
    });
    this.key = new Key(this, 'SecretsKey', {
      description: "Seals the secrets of Roundhouse's tenants",
      enableKeyRotation: true,
      removalPolicy: RemovalPolicy.RETAIN,
    });
  }

  grantData(role: IRole): void {
    const allow = (actions: string[], resource: string) =>
      role.addToPrincipalPolicy(new PolicyStatement({ actions, resources: [resource] }));
    allow(
      [
        'dynamodb:GetItem',
        'dynamodb:BatchGetItem',
        'dynamodb:PutItem',
        'dynamodb:DeleteItem',
        'dynamodb:Query',
      ],
      this.table.tableArn,
    );
    allow(['s3:GetObject', 's3:PutObject', 's3:DeleteObject'], this.bucket.arnForObjects('*'));
    // Without this on the whole bucket, S3 reports a missing key as AccessDenied.
    allow(['s3:ListBucket'], this.bucket.bucketArn);
  }

  /** Allows sealing and opening only in a tenant's name, which CloudTrail then records. */
  grantSecrets(role: IRole): void {
    role.addToPrincipalPolicy(
      new PolicyStatement({
        actions: ['kms:GenerateDataKey', 'kms:Decrypt'],
        resources: [this.key.keyArn],
        conditions: { Null: { 'kms:EncryptionContext:tenant': 'false' } },
      }),
    );
  }
}
