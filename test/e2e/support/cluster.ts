import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { KubeClient } from '../../../src/kube/client.js';
import { defineKind } from '../../../src/kube/kinds.js';
import { kubeConfigTransport, loadKubeConfig } from '../../../src/kube/kubeconfig.js';

const PREREQUISITES = {
  KUBECONFIG: 'start the suites with "npm run e2e"',
  E2E_OPERATOR: 'start the suites with "npm run e2e"',
  E2E_DATA: 'give --data, a folder that this machine and every node share',
  E2E_JOBS: 'name the suite in WITH_REAL_JOBS of test/e2e/main.ts',
  E2E_WEED: "set it to SeaweedFS's weed program, which conda-forge has in the package seaweedfs",
  APACHE_CHART: "set it to the folder of the Apache operator's Helm chart",
  APACHE_IMAGE_ARCHIVE: 'set it to an image of the Apache operator, in the format of "docker save"',
  APACHE_CRDS: "set it to the file or folder that holds the Apache operator's CRDs",
  APACHE_OPERATOR: 'set it to a program that runs the Apache operator, given key=value settings and KUBECONFIG',
};

export function prerequisite(name: keyof typeof PREREQUISITES): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is missing: ${PREREQUISITES[name]}`);
  return value;
}

let client: KubeClient | undefined;

/** The cluster that was named to the run. There is no falling back to the user's own. */
export const kube = () =>
  (client ??= new KubeClient(kubeConfigTransport(loadKubeConfig({ file: prerequisite('KUBECONFIG') }))));

export async function kubectl(...args: string[]): Promise<string> {
  const all = ['--kubeconfig', prerequisite('KUBECONFIG'), ...args];
  return (await promisify(execFile)('kubectl', all, { maxBuffer: 1 << 26, timeout: 180_000 })).stdout;
}

export const flinkDeployments = defineKind('flink.apache.org/v1beta1', 'FlinkDeployment', 'flinkdeployments');
