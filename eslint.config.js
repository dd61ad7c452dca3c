import { readFileSync, statSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import ts from 'typescript';
import typescript from 'typescript-eslint';

/** From the top down: a layer may import only the ones after it. */
const layers = ['cli', 'testing', 'karmada', 'operator', 'reconciler', 'service', 'flink', 'kube', 'api'];

const parsed = new Map();

/** The project's modules that a file loads. `import type` is erased, but `import { type T }` still loads its module. */
function importsOf(file, text) {
  return ts.createSourceFile(file, text, ts.ScriptTarget.Latest).statements.flatMap((statement) => {
    const { moduleSpecifier: from, importClause, isTypeOnly } = statement;
    if (!from?.text.startsWith('.') || isTypeOnly || importClause?.isTypeOnly) return [];
    return { target: resolve(dirname(file), from.text.replace(/\.js$/, '.ts')), end: from.end };
  });
}

/** An editor keeps ESLint running, so a file is read again once it has changed. */
function savedImportsOf(file) {
  const changedAt = statSync(file, { throwIfNoEntry: false })?.mtimeMs;
  if (changedAt === undefined) return [];
  if (parsed.get(file)?.changedAt !== changedAt)
    parsed.set(file, { changedAt, imports: importsOf(file, readFileSync(file, 'utf8')) });
  return parsed.get(file).imports;
}

/** The shortest chain of imports from one file to another, if there is one. */
function chainBetween(start, goal) {
  const chains = new Map([[start, [start]]]);
  for (const [file, chain] of chains) {
    if (file === goal) return chain;
    for (const { target } of savedImportsOf(file)) if (!chains.has(target)) chains.set(target, [...chain, target]);
  }
}

const noImportCycle = {
  create: ({ filename, cwd, sourceCode, report }) => ({
    Program() {
      for (const { target, end } of importsOf(filename, sourceCode.text)) {
        const chain = chainBetween(target, filename);
        if (!chain) continue;
        const names = [filename, ...chain].map((file) => relative(cwd, file));
        report({ loc: sourceCode.getLocFromIndex(end), message: `Import cycle: ${names.join(' → ')}` });
      }
    },
  }),
};

export default defineConfig(
  { ignores: ['dist', 'coverage'] },
  js.configs.recommended,
  typescript.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['src/**/*.ts'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    plugins: { local: { rules: { 'no-import-cycle': noImportCycle } } },
    rules: {
      'local/no-import-cycle': 'error',
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
    },
  },
  layers.slice(1).map((layer, index) => ({
    files: [`src/${layer}/**/*.ts`],
    rules: {
      'no-restricted-imports': [
        'error',
        {
          patterns: [
            {
              regex: `^(\\.\\./)+(${layers.slice(0, index + 1).join('|')})/`,
              message: 'Imports point only down the list of layers.',
            },
          ],
        },
      ],
    },
  })),
  { rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }] } },
  { files: ['test/**'], languageOptions: { globals: globals.mocha } },
);
