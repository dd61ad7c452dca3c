#!/usr/bin/env bash
# Builds the cluster's images from Debian's, conda-forge's and Maven's packages, as archives for containerd.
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
    --customize-hook='chroot "$1" useradd --uid 9999 --user-group --home-dir /opt/flink flink' \
    bookworm base.part "$sources"
  mv base.part base.tar
  archive pause:lab '{"Entrypoint": ["/bin/bash", "-c", "trap exit TERM; /bin/sleep infinity & wait"]}' base.tar
}

# flink TAG VERSION VERSION_OF_THE_S3_PLUGIN
flink() {
  local image=../images/flink-$1.tar inputs
  inputs=$(cat "$LAB_SRC"/{images.sh,entrypoint.sh,*.java} base.tar.inputs | sha256sum)
  fresh "$image" "$inputs" && return
  rm -rf env root
  micromamba create -y -q -p "$PWD/env" -c conda-forge --no-deps "apache-flink=$2"
  micromamba install -y -q -p "$PWD/env" -c conda-forge --no-deps --force-reinstall "apache-flink-libraries=$2"
  local home=root/opt/flink
  mkdir -p $home/{log,usrlib,examples/classes}
  find env -type d -regex '.*/pyflink/\(bin\|conf\|lib\|opt\|plugins\)' -exec cp -rL -t $home {} +
  chmod +x $home/bin/*
  mvn -B -q dependency:copy -Dartifact="org.apache.flink:flink-s3-fs-presto:$3" -DoutputDirectory="$PWD/$home/opt"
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
flink 1.20 1.20.0 1.20.0
# Not every Maven mirror has the 2.1 plug-in. A plug-in has a class loader of its own, so that of 2.0 serves.
flink 2.1 2.1.0 2.0.0
