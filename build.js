// Builds the library with its types, and the bundled binary.
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

// `prepare` is the only script that npm runs for a git URL, but it also runs when a checkout installs its own
// dependencies. Tests need no build.
const { npm_lifecycle_event: script, npm_command: command = '', npm_config_local_prefix: project } = process.env;
const installsDependencies = /^(ci|install)/.test(command) && project === process.cwd();
if (script === 'prepare' && installsDependencies && !process.env.npm_config_global) process.exit();

const { build } = await import('esbuild');
rmSync('dist', { recursive: true, force: true });
execFileSync(process.execPath, [fileURLToPath(import.meta.resolve('typescript/bin/tsc')), '--noCheck'], {
  stdio: 'inherit',
});

/** Only `KubeConfig` is used, but the client does not declare that its 13 MB of generated code can be left out. */
const shakeKubernetesClient = {
  name: 'shake-kubernetes-client',
  setup(bundler) {
    bundler.onResolve({ filter: /^(\.|@kubernetes\/client-node$)/ }, async ({ path, pluginData, resolveDir, kind }) => {
      if (pluginData || !/@kubernetes.client-node/.test(resolveDir + path)) return;
      const resolved = await bundler.resolve(path, { resolveDir, kind, pluginData: true });
      return { ...resolved, sideEffects: false };
    });
  },
};

await build({
  entryPoints: { 'flink-operator': 'src/cli/main.ts' },
  outdir: 'dist/bin',
  bundle: true,
  splitting: true,
  // Names stay, for stack traces. `keepNames` would restore them at a cost to every closure that is made.
  minifySyntax: true,
  minifyWhitespace: true,
  platform: 'node',
  target: 'node20',
  format: 'esm',
  plugins: [shakeKubernetesClient],
  // node-fetch loads this, with its large tables, only in case Node has no `URL` of its own.
  alias: { 'whatwg-url': 'node:url' },
  // The CommonJS dependencies load Node's own modules with `require`.
  banner: {
    js: "import { createRequire as requireAt } from 'node:module'; const require = requireAt(import.meta.url);",
  },
});
