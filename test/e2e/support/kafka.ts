import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { pods, services } from '../../../src/kube/kinds.js';
import { faultsIn } from '../../lab/counts.js';
import { kube, prerequisite } from './cluster.js';
import { QUICK_JVM } from './manifest.js';
import { until } from './wait.js';

const PATIENCE_SECONDS = 240;

/** The finished lines of a file that a pod appends to. */
export const linesOf = (file: string) => (existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : []);

/** A broker as the Service `kafka`, with steady orders and a `read_committed` consumer. It ends with its namespace. */
export class Kafka {
  /** `folder` is the nodes' folder for what is sent and read. */
  constructor(
    readonly namespace: string,
    readonly folder: string,
  ) {}

  async start() {
    const jars = join(prerequisite('E2E_DATA'), 'kafka');
    cpSync(join(prerequisite('E2E_JOBS'), 'kafka'), jars, { recursive: true });
    const java = `java ${QUICK_JVM} -Xmx384m -cp '/kafka:/kafka/*'`;
    const format = `${java} kafka.tools.StorageTool format --cluster-id lab --config /kafka/kafka.properties`;
    const container = (name: string, script: string) => ({
      name,
      image: 'flink:1.20',
      command: ['sh', '-c', script],
      resources: { requests: { cpu: '100m' } },
      volumeMounts: [
        { name: 'jars', mountPath: '/kafka', readOnly: true },
        { name: 'data', mountPath: '/data' },
      ],
    });
    const metadata = { namespace: this.namespace, name: 'kafka', labels: { name: 'kafka' } };
    await kube().create(services, { metadata, spec: { selector: metadata.labels, ports: [{ port: 9092 }] } });
    await kube().create(pods, {
      metadata,
      spec: {
        serviceAccountName: 'flink',
        // Started again, the traffic would repeat its orders, and the job would get the blame.
        restartPolicy: 'Never',
        containers: [
          container('broker', `${format} && exec ${java} kafka.Kafka /kafka/kafka.properties`),
          container('traffic', `exec ${java} Traffic /data`),
        ],
        volumes: [
          { name: 'jars', hostPath: { path: jars } },
          { name: 'data', hostPath: { path: this.folder } },
        ],
      },
    });
    await until('the broker to take orders', () => this.#lines('orders').length > 0, PATIENCE_SECONDS);
  }

  /** Expects each order sent so far to be committed once, with the right count. Resolves to their number. */
  async expectExactlyOnce() {
    const sent = this.#lines('orders').length;
    const faults = () => faultsIn(this.#lines('counts'), sent);
    // Only time tells a hole from an open transaction. The assertion names those that stay.
    await until('the output', () => faults().holes.length === 0, PATIENCE_SECONDS).catch(() => undefined);
    expect(faults(), `the output for ${sent} orders`).to.deep.equal({ holes: [], duplicates: [], wrongCounts: [] });
    return sent;
  }

  #lines(topic: 'orders' | 'counts') {
    return linesOf(join(this.folder, topic));
  }
}
