#!/usr/bin/env bash
# Builds the real jobs and fetches their broker, from Maven Central. Prints the folder that holds them.
set -euo pipefail
source "$LAB_SRC/fresh.sh"
mkdir -p "$LAB_HOME/jobs"
cd "$LAB_HOME/jobs"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
inputs=$(cat "$LAB_SRC"/*.java "$LAB_SRC"/jobs/* | sha256sum)

# fetch GROUP ARTIFACT VERSION FOLDER [MAVEN_OPTION]...: the artifact and all that it needs at run time.
fetch() {
  mvn -B -q -f "$LAB_SRC/jobs/pom.xml" dependency:copy-dependencies -DincludeScope=runtime \
    -Dfetch.group="$1" -Dfetch.artifact="$2" -Dfetch.version="$3" -DoutputDirectory="$4" "${@:5}" >&2
}

# job_jar TAG VERSION_OF_THE_KAFKA_CONNECTOR
job_jar() {
  local target=jobs-$1.jar image=../images/flink-$1.tar build=$work/$1
  fresh "$target" "$inputs" && return
  [[ -e $image ]] || { echo "the jobs are compiled against the lab's images; run: $LAB_SRC/lab install" >&2; exit 1; }
  mkdir -p "$build/classes"
  tar -xOf "$image" flink.tar | tar -x -C "$build" ./opt/flink/lib
  # Flink brings the logger, and nothing is compressed.
  fetch org.apache.flink flink-connector-kafka "$2" "$build/connector" \
    -DexcludeArtifactIds=slf4j-api,zstd-jni,snappy-java,lz4-java
  (cd "$build/classes" && for each in ../connector/*.jar; do jar --extract --file "$each"; done)
  find "$build/classes" -name module-info.class -delete
  printf '\nJournalTable\n' >>"$build/classes/META-INF/services/org.apache.flink.table.factories.Factory"
  javac --release 11 -nowarn -proc:none -cp "$build/opt/flink/lib/*:$build/connector/*" -d "$build/classes" \
    "$LAB_SRC"/*.java "$LAB_SRC"/jobs/{Orders,OrdersSql,JournalTable}.java
  rm "$build/classes/META-INF/MANIFEST.MF"
  jar --create --file "$target" -C "$build/classes" .
  echo "$inputs" >"$target.inputs"
}

broker() {
  fresh kafka "$inputs" && return
  rm -rf kafka
  fetch org.apache.kafka kafka_2.13 4.1.1 "$PWD/kafka"
  javac --release 17 -proc:none -cp 'kafka/*' -d kafka "$LAB_SRC/jobs/Traffic.java"
  cp "$LAB_SRC/jobs/kafka.properties" kafka
  echo "$inputs" >kafka.inputs
}

job_jar 1.20 3.3.0-1.20
# The connector for Flink 2.0 also runs on 2.1.
job_jar 2.1 4.0.1-2.0
broker
pwd
