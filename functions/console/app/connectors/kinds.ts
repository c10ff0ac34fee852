import type { Connector } from '../api/client.ts';

export const isModel = ({ connector_type_id }: Pick<Connector, 'connector_type_id'>) =>
  !['.mcp', '.http'].includes(connector_type_id);
