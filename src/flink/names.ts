// Names that Flink itself, or the Apache operator after a hand-back, looks for.

export type Mode = 'native' | 'standalone';
export type Role = 'jobManager' | 'taskManager';

export const ROLES: readonly Role[] = ['jobManager', 'taskManager'];

export const MAIN_CONTAINER = 'flink-main-container';
export const GENERATION_ANNOTATION = 'flinkdeployment.flink.apache.org/generation';

/** Given as the savepoint path beside HA data. If that data is lost, Flink fails on this path instead of starting empty. */
export const LAST_STATE_MARKER = 'KUBERNETES_OPERATOR_LAST_STATE';

/** A role as it is spelt in labels and configuration keys. */
export const componentOf = (role: Role): string => role.toLowerCase();

/** The labels on every object and pod of a cluster. */
export const labelsOf = (mode: Mode, clusterId: string): Record<string, string> => ({
  type: `flink-${mode}-kubernetes`,
  app: clusterId,
});

export const selectorOf = (mode: Mode, clusterId: string, role: Role): Record<string, string> => ({
  ...labelsOf(mode, clusterId),
  component: componentOf(role),
});

export const restServiceName = (clusterId: string): string => `${clusterId}-rest`;
export const taskManagerName = (clusterId: string): string => `${clusterId}-taskmanager`;
export const configMapName = (clusterId: string): string => `flink-config-${clusterId}`;
export const podTemplateName = (clusterId: string): string => `pod-template-${clusterId}`;

export const CANARY_LABEL = 'flink.apache.org/canary';

/** The Apache operator tests its own health with such a resource, which runs nothing and needs no spec. */
export const isCanary = ({ metadata }: { metadata: { labels?: Record<string, string> } }): boolean =>
  metadata.labels?.[CANARY_LABEL] === 'true';
