// What each function's role allows. test/infra/stack.test.ts holds the table equal to the synthesized policies.
const LOGGING = ['logs:CreateLogStream', 'logs:PutLogEvents'];
const STORAGE_USER = [
  'dynamodb:BatchGetItem',
  'dynamodb:DeleteItem',
  'dynamodb:GetItem',
  'dynamodb:PutItem',
  'dynamodb:Query',
  ...LOGGING,
  's3:DeleteObject',
  's3:GetObject',
  's3:ListBucket',
  's3:PutObject',
  'sqs:SendMessage',
];
const FOR_TENANTS = ['bedrock:InvokeModelWithResponseStream', 'kms:Decrypt', 'kms:GenerateDataKey'];
const QUEUE_CONSUMER = [
  'sqs:ChangeMessageVisibility',
  'sqs:DeleteMessage',
  'sqs:GetQueueAttributes',
  'sqs:GetQueueUrl',
  'sqs:ReceiveMessage',
];

export const ALLOWED_ACTIONS = {
  api: new Set([...STORAGE_USER, ...FOR_TENANTS]),
  converse: new Set([...STORAGE_USER, ...FOR_TENANTS]),
  mcp: new Set([...STORAGE_USER, ...FOR_TENANTS]),
  a2a: new Set([...STORAGE_USER, ...FOR_TENANTS]),
  console: new Set(LOGGING),
  watchdog: new Set([...STORAGE_USER, ...QUEUE_CONSUMER]),
  worker: new Set([...STORAGE_USER, ...FOR_TENANTS, ...QUEUE_CONSUMER]),
};

function s3ActionOf({ method, query = {} }) {
  if (method === 'GET' && 'list-type' in query) return 'ListBucket';
  if (method === 'POST' && 'delete' in query) return 'DeleteObject';
  // Any other sub-resource, such as tagging or a version, has an action of its own.
  const subResources = Object.keys(query).filter((name) => name !== 'x-id');
  const onObject = { GET: 'GetObject', HEAD: 'GetObject', PUT: 'PutObject', DELETE: 'DeleteObject' }[method];
  return subResources.length === 0 && onObject ? onObject : `${method}?${subResources}`;
}

/** The IAM action of a request, as an SDK client of `service` hands it to its `requestHandler`. */
export function actionOf(service, request) {
  return `${service}:${service === 's3' ? s3ActionOf(request) : request.headers['x-amz-target'].split('.')[1]}`;
}

export const isAllowed = (functionName, action) => ALLOWED_ACTIONS[functionName].has(action);

/** One function's properties in a synthesized template. */
export function functionIn(template, functionName) {
  return Object.values(template.Resources).find(
    ({ Type, Properties }) =>
      Type === 'AWS::Lambda::Function' && Properties.Description === `Roundhouse ${functionName}`,
  ).Properties;
}

/** The statements of the policies that a synthesized template attaches to one function's role. */
export function statementsOf(template, functionName) {
  const [role] = functionIn(template, functionName).Role['Fn::GetAtt'];
  return Object.values(template.Resources)
    .filter(
      ({ Type, Properties }) =>
        Type === 'AWS::IAM::Policy' && Properties.Roles.some(({ Ref }) => Ref === role),
    )
    .flatMap(({ Properties }) => Properties.PolicyDocument.Statement);
}

/** The actions that a synthesized template allows one function, on any resource. */
export function synthesizedActions(template, functionName) {
  const allowing = statementsOf(template, functionName).filter(({ Effect }) => Effect === 'Allow');
  return new Set(allowing.flatMap(({ Action }) => Action));
}
