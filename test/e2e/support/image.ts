// The operator's image without Docker: the bundle under test and this machine's Node, laid out as the Dockerfile has it.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { prerequisite } from './cluster.js';

const REPOSITORY = 'flink-lifecycle-operator';

function configFromDockerfile() {
  const text = readFileSync('Dockerfile', 'utf8');
  const line = (word: string) => new RegExp(`^${word} (.*)$`, 'm').exec(text)[1];
  const [Entrypoint, Cmd] = ['ENTRYPOINT', 'CMD'].map((word) => JSON.parse(line(word)));
  return { Entrypoint, Cmd, User: line('USER'), Env: ['PATH=/usr/local/bin'] };
}

function assemble(folder: string): string {
  const tar = (...args: string[]) => execFileSync('tar', args, { cwd: folder });
  /** `files` maps each path in the image to one here. Equal files give an equal layer. */
  const layer = (name: string, files: Record<string, string>) => {
    for (const [to, from] of Object.entries(files)) {
      cpSync(from, join(folder, name, to), { recursive: true, dereference: true });
    }
    tar('--sort=name', '--mtime=@0', '--owner=0', '--group=0', '--mode=a+rX', '-cf', `${name}.tar`, '-C', name, '.');
    return createHash('sha256')
      .update(readFileSync(join(folder, `${name}.tar`)))
      .digest('hex');
  };
  const libraries = execFileSync('ldd', [process.execPath], { encoding: 'utf8' }).match(/\/\S+/g);
  const digests = [
    layer('node', { '/usr/local/bin/node': process.execPath, ...Object.fromEntries(libraries.map((at) => [at, at])) }),
    layer('app', { '/app/dist/bin': dirname(prerequisite('E2E_OPERATOR')), '/app/package.json': 'package.json' }),
  ];
  const rootfs = { type: 'layers', diff_ids: digests.map((digest) => `sha256:${digest}`) };
  const config = JSON.stringify({ architecture: 'amd64', os: 'linux', config: configFromDockerfile(), rootfs });
  const tag = createHash('sha256').update(config).digest('hex').slice(0, 12);
  const Layers = ['node.tar', 'app.tar'];
  const manifest = [{ Config: 'config.json', RepoTags: [`docker.io/library/${REPOSITORY}:${tag}`], Layers }];
  writeFileSync(join(folder, 'config.json'), config);
  writeFileSync(join(folder, 'manifest.json'), JSON.stringify(manifest));
  tar('-cf', 'image.tar', 'manifest.json', 'config.json', ...Layers);
  return tag;
}

let loaded: string | undefined;

/** The chart's `image` value: `E2E_IMAGE`, or else an archive that is loaded into the lab. */
export function operatorImage() {
  const named = /^(.*):(.*)$/.exec(process.env.E2E_IMAGE ?? '');
  if (named) return { repository: named[1], tag: named[2] };
  if (!loaded) {
    const folder = mkdtempSync(join(tmpdir(), 'operator-image-'));
    try {
      const tag = assemble(folder);
      execFileSync('test/lab/lab', ['load', join(folder, 'image.tar')]);
      loaded = tag;
    } finally {
      rmSync(folder, { recursive: true });
    }
  }
  return { repository: REPOSITORY, tag: loaded };
}

let apache: { repository: string; tag: string } | undefined;

/** The Apache chart's `image` value. A cluster of your own, which `E2E_IMAGE` implies, must have the image already. */
export function apacheImage() {
  if (!apache) {
    const archive = prerequisite('APACHE_IMAGE_ARCHIVE');
    const [{ RepoTags }] = JSON.parse(execFileSync('tar', ['-xOf', archive, 'manifest.json'], { encoding: 'utf8' }));
    if (!process.env.E2E_IMAGE) execFileSync('test/lab/lab', ['load', archive]);
    const [, repository, tag] = /^(.*):(.*)$/.exec(RepoTags[0]);
    apache = { repository, tag };
  }
  return apache;
}
