// The mounted configuration folder hides the image's own, so what an image needs from it has to be supplied.
import { atLeast, type Version } from '../version.js';
import type { FlinkConfig, Layer } from './config.js';

const EXPORTED = ['java.base/sun.net.util', 'java.rmi/sun.rmi.registry', 'java.security.jgss/sun.security.krb5'];
const OPENED = `java.lang java.lang.reflect java.net java.io java.nio sun.nio.ch java.text java.time java.util
  java.util.concurrent java.util.concurrent.atomic java.util.concurrent.locks`.split(/\s+/);

const MODULE_FLAGS = [
  ...EXPORTED.map((name) => `--add-exports=${name}=ALL-UNNAMED`),
  ...OPENED.map((name) => `--add-opens=java.base/${name}=ALL-UNNAMED`),
];

/** What Flink needs on Java 17 and later, which it supports from 1.18. */
export function javaModuleSettings(config: FlinkConfig, version: Version): Layer {
  if (atLeast(version, 1, 19)) {
    return [['env.java.default-opts.all', config.get('env.java.default-opts.all') ?? MODULE_FLAGS.join(' ')]];
  }
  if (!atLeast(version, 1, 18)) return [];
  // 1.18 has one key for these flags and the user's own.
  const own = config.get('env.java.opts.all') ?? '';
  return [['env.java.opts.all', [...MODULE_FLAGS.filter((flag) => !own.includes(flag)), own].join(' ')]];
}

const PATTERN = '%d{yyyy-MM-dd HH:mm:ss,SSS} %-5p %c - %m%n';

/** The console is for `kubectl logs`, the file for Flink's web interface. */
export const LOG_FILES: Record<string, string> = {
  'log4j-console.properties': `rootLogger.level = INFO
rootLogger.appenderRef.console.ref = Console
rootLogger.appenderRef.file.ref = File

appender.console.type = Console
appender.console.name = Console
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = ${PATTERN}

appender.file.type = RollingFile
appender.file.name = File
appender.file.fileName = \${sys:log.file}
appender.file.filePattern = \${sys:log.file}.%i
appender.file.layout.type = PatternLayout
appender.file.layout.pattern = ${PATTERN}
appender.file.policies.type = Policies
appender.file.policies.size.type = SizeBasedTriggeringPolicy
appender.file.policies.size.size = 50MB
appender.file.strategy.type = DefaultRolloverStrategy
appender.file.strategy.max = 3
`,
  'logback-console.xml': `<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <encoder><pattern>${PATTERN}</pattern></encoder>
  </appender>
  <appender name="file" class="ch.qos.logback.core.rolling.RollingFileAppender">
    <file>\${log.file}</file>
    <encoder><pattern>${PATTERN}</pattern></encoder>
    <rollingPolicy class="ch.qos.logback.core.rolling.FixedWindowRollingPolicy">
      <fileNamePattern>\${log.file}.%i</fileNamePattern>
      <maxIndex>3</maxIndex>
    </rollingPolicy>
    <triggeringPolicy class="ch.qos.logback.core.rolling.SizeBasedTriggeringPolicy">
      <maxFileSize>50MB</maxFileSize>
    </triggeringPolicy>
  </appender>
  <root level="INFO">
    <appender-ref ref="console"/>
    <appender-ref ref="file"/>
  </root>
</configuration>
`,
};
