// Writes the files that are derived from src/api. A test fails while they are out of date.
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { crds, crdYaml } from './src/api/crds.js';
import { editorSchema } from './src/api/editor-schema.js';
import { optionDocs } from './src/api/options/docs.js';

/** Contents by path. */
export const generated = (): Record<string, string> => ({
  ...Object.fromEntries(
    // The chart has copies, since Flux drops symbolic links from what it fetches.
    crds().flatMap((crd) =>
      ['crds', 'chart/crds'].map((at) => [`${at}/${crd.spec.names.plural}.yaml`, crdYaml([crd])]),
    ),
  ),
  'docs/options.md': optionDocs(),
  'schema/flink.json': editorSchema(),
});

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const [path, text] of Object.entries(generated())) writeFileSync(new URL(path, import.meta.url), text);
}
