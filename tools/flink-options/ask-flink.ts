// Fetches a release of Flink from Maven Central and has ListOptions.java read its classes.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Modules } from './releases.js';

const PROGRAM = fileURLToPath(new URL('ListOptions.java', import.meta.url));

const pom = (modules: Modules) => `<project>
  <modelVersion>4.0.0</modelVersion><groupId>local</groupId><artifactId>flink-options</artifactId><version>0</version>
  <dependencies>${modules
    .map(
      ([name, version]) =>
        `<dependency><groupId>org.apache.flink</groupId><artifactId>${name}</artifactId><version>${version}</version>
          <exclusions><exclusion><groupId>org.apache.beam</groupId><artifactId>*</artifactId></exclusion></exclusions>
        </dependency>`,
    )
    .join('')}</dependencies>
</project>`;

/** The lines that ListOptions.java prints. They are kept in `folder`, and not asked for again while they are there. */
export function askFlink(modules: Modules, folder: string, overlay: Modules = []): string[] {
  const [answer, classPath] = [join(folder, 'options.tsv'), join(folder, 'class-path')];
  if (!existsSync(answer)) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, 'pom.xml'), pom(modules));
    const maven = (...args: string[]) => execFileSync('mvn', ['-B', '-q', ...args], { cwd: folder, stdio: 'inherit' });
    maven('dependency:build-classpath', `-Dmdep.outputFile=${classPath}`);
    const jars = overlay.map(([name, version]) => {
      maven('dependency:copy', `-Dartifact=org.apache.flink:${name}:${version}`, `-DoutputDirectory=${folder}`);
      return join(folder, `${name}-${version}.jar`);
    });
    const lines = execFileSync('java', ['-cp', [...jars, readFileSync(classPath, 'utf8')].join(delimiter), PROGRAM], {
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    writeFileSync(answer, lines);
  }
  return readFileSync(answer, 'utf8').split('\n').filter(Boolean);
}
