#!/usr/bin/env bash
# Builds the cluster's images from Debian's, conda-forge's and Maven's packages, as archives for containerd.
# Its arguments are the Flink versions to build.
set -euo pipefail
source "$LAB_SRC/fresh.sh"
mkdir -p "$LAB_HOME/images" "$LAB_HOME/layers"
cd "$LAB_HOME/layers"

# archive TAG CONFIG_JSON LAYER...
archive() {
  local tag=$1 config=$2
  shift 2
  sha256sum "$@" | cut -d' ' -f1 | jq -Rn --argjson config "$config" \
    '{architecture: "amd64", os: "linux", config: $config, rootfs: {type: "layers", diff_ids: [inputs | "sha256:" + .]}}' >config.json
  jq -n --arg tag "docker.io/library/$tag" '[{Config: "config.json", RepoTags: [$tag], Layers: $ARGS.positional}]' --args "$@" >manifest.json
  tar -cf "../images/${tag/:/-}.part" manifest.json config.json "$@"
  mv "../images/${tag/:/-}".{part,tar}
}

base() {
  local sources=/etc/apt/sources.list.d/debian.sources
  [[ -e $sources ]] || sources=/etc/apt/sources.list
  # shellcheck disable=SC2016
  mmdebstrap --quiet --variant=essential --format=tar --include=openjdk-17-jre-headless,mawk,busybox,procps,passwd \
    --include=gettext-base,libjemalloc2 \
    --customize-hook='chroot "$1" useradd --uid 9999 --user-group --home-dir /opt/flink flink' \
    bookworm base.part "$sources"
  mv base.part base.tar
  archive pause:lab '{"Entrypoint": ["/bin/bash", "-c", "trap exit TERM; /bin/sleep infinity & wait"]}' base.tar
}

home=root/opt/flink

# from_conda VERSION_OF_THE_SCRIPTS VERSION_OF_THE_JARS: conda-forge does not serve the scripts of every version.
from_conda() {
  micromamba create -y -q -p "$PWD/env" -c conda-forge --no-deps "apache-flink=$1"
  micromamba install -y -q -p "$PWD/env" -c conda-forge --no-deps --force-reinstall "apache-flink-libraries=$2"
  find env -type d -regex '.*/pyflink/\(bin\|conf\|lib\|opt\|plugins\)' -exec cp -rL -t $home {} +
  chmod +x $home/bin/*
}

# from_maven VERSION: replaces every class of Flink. The start scripts and the logger stay.
from_maven() {
  rm -r $home/lib/flink-* $home/{opt,plugins}/*
  mvn -B -q -f "$LAB_SRC/flink-modules.xml" dependency:copy-dependencies -Dflink.version="$1" -DincludeScope=runtime \
    -DoutputDirectory="$PWD/$home/modules"
  # The scripts look for all of Flink in one jar of this name.
  { echo 'Class-Path: '; (cd $home/lib && printf '  %s\n' ../modules/*.jar); } >manifest.txt
  jar --create --file "$home/lib/flink-dist-$1.jar" --manifest manifest.txt
}

# Before 1.19 the scripts read flink-conf.yaml themselves, and Flink has no class that would do it for them.
without_config_parser() {
  rm $home/bin/config-parser-utils.sh $home/conf/config.yaml
  printf '%s.memory.process.size: 1600m\n' jobmanager taskmanager >$home/conf/flink-conf.yaml
  # shellcheck disable=SC2016
  sed -i 's|^YAML_CONF=.*|YAML_CONF=$(cut -d "#" -f 1 "$FLINK_CONF_DIR/flink-conf.yaml")|' $home/bin/config.sh
}

s3_plugin() { mvn -B -q dependency:copy -Dartifact="org.apache.flink:flink-s3-fs-presto:$1" -DoutputDirectory="$PWD/$home/opt"; }

# flink TAG
flink() {
  local image=../images/flink-$1.tar inputs
  inputs=$(cat "$LAB_SRC"/{images.sh,entrypoint.sh,flink-modules.xml,*.java} base.tar.inputs | sha256sum)
  fresh "$image" "$inputs" && return
  rm -rf env root
  mkdir -p $home/{log,usrlib,examples/classes}
  case $1 in
    1.18) from_conda 1.20.0 1.18.1; without_config_parser ;;
    1.20) from_conda 1.20.0 1.20.0; s3_plugin 1.20.0 ;;
    # Not every Maven mirror has the 2.1 plug-in. A plug-in has a class loader of its own, so that of 2.0 serves.
    2.1) from_conda 2.1.0 2.1.0; s3_plugin 2.0.0 ;;
    2.2) from_conda 2.1.0 2.2.0 ;;
    2.3) from_conda 2.1.0 2.2.0; from_maven 2.3.0 ;;
    *) echo "the lab has no Flink $1; test/lab/README.md lists its versions" >&2; exit 2 ;;
  esac
  javac --release 11 -nowarn -proc:none -cp "$home/lib/*" -d $home/examples/classes "$LAB_SRC"/*.java
  jar --create --file $home/examples/witness.jar --main-class Witness -C $home/examples/classes .
  rm -r $home/examples/classes $home/usrlib
  install "$LAB_SRC/entrypoint.sh" root/docker-entrypoint.sh
  chown -R 9999:9999 $home
  tar --numeric-owner -cf flink.tar -C root .
  archive "flink:$1" '{"User": "9999", "WorkingDir": "/opt/flink", "Entrypoint": ["/docker-entrypoint.sh"],
    "Env": ["FLINK_HOME=/opt/flink", "PATH=/opt/flink/bin:/usr/sbin:/usr/bin:/sbin:/bin"]}' base.tar flink.tar
  echo "$inputs" >"$image.inputs"
  rm -rf env root flink.tar
}

recipe=$(declare -f base archive | sha256sum)
if ! fresh base.tar "$recipe" || [[ ! -e ../images/pause-lab.tar ]]; then
  base
  echo "$recipe" >base.tar.inputs
fi
for version; do flink "$version"; done
