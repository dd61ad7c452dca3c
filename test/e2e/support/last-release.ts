import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';

/** The commit whose jobs the build under test must take over. */
const LAST_RELEASE = 'e025fa1aa3fd1033323bc283181a938906198c14';

/** Its program and its CRDs. It is built once, with this checkout's dependencies, since the lab has no network. */
export function lastRelease() {
  const folder = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), `flink-operator-${LAST_RELEASE}`);
  if (!existsSync(folder)) build(folder);
  return { program: join(folder, 'dist/bin/flink-operator.js'), crds: join(folder, 'crds') };
}

function build(folder: string) {
  const archive = spawnSync('git', ['archive', LAST_RELEASE], { maxBuffer: 1 << 28 });
  if (archive.status !== 0) {
    throw new Error(
      `the last release, commit ${LAST_RELEASE}, cannot be read from this checkout's history ` +
        `(${archive.error?.message ?? String(archive.stderr).trim()}). In a shallow clone, run "git fetch --unshallow"`,
    );
  }
  mkdirSync(dirname(folder), { recursive: true });
  // Built aside, so that an interrupted build is never taken for a whole one.
  const cwd = mkdtempSync(`${folder}-`);
  try {
    execFileSync('tar', ['-x'], { cwd, input: archive.stdout });
    symlinkSync(resolve('node_modules'), join(cwd, 'node_modules'));
    execFileSync(process.execPath, ['build.js'], { cwd, stdio: 'inherit' });
    rmSync(join(cwd, 'node_modules'));
    renameSync(cwd, folder);
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}
