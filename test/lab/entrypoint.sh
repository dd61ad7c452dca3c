#!/usr/bin/env bash
# Does the work of the official Flink image's entry point, so that a pod starts here as it does there, and as slowly.
# Like that one, it carries on when it cannot write the configuration, as under the operator's read-only mount.
IFS=';' read -ra plugins <<<"${ENABLE_BUILT_IN_PLUGINS:-}"
for jar in "${plugins[@]}"; do
  [[ -e $FLINK_HOME/opt/$jar ]] || { echo "there is no plug-in $jar in $FLINK_HOME/opt" >&2; exit 1; }
  mkdir -p "$FLINK_HOME/plugins/${jar%.jar}"
  ln -sf "$FLINK_HOME/opt/$jar" "$FLINK_HOME/plugins/${jar%.jar}/"
done

if [[ ${DISABLE_JEMALLOC:-false} == false ]]; then
  export LD_PRELOAD=${LD_PRELOAD:+$LD_PRELOAD:}libjemalloc.so.2
fi

settings=("jobmanager.rpc.address=${JOB_MANAGER_RPC_ADDRESS:-$(hostname -f)}" blob.server.port=6124 query.server.port=6125)
settings+=(${TASK_MANAGER_NUMBER_OF_TASK_SLOTS:+"taskmanager.numberOfTaskSlots=$TASK_MANAGER_NUMBER_OF_TASK_SLOTS"})

# From Flink 1.19, a script of Flink's own edits the file. Each call starts a JVM.
editor=$FLINK_HOME/bin/config-parser-utils.sh
edit() { "$editor" "$FLINK_HOME"/{conf,bin,lib} "${@/#/-D}"; }

if [[ -e $editor ]]; then
  edit "${settings[@]}"
  mapfile -t properties < <(envsubst <<<"${FLINK_PROPERTIES:-}" | sed -nE 's/^\s*([^:[:space:]]+)\s*:\s*(.*\S)?\s*$/\1=\2/p')
  ((${#properties[@]} == 0)) || edit "${properties[@]}"
else
  # The last line for a key wins.
  file=$FLINK_HOME/conf/flink-conf.yaml
  text=$(cat "$file" && printf '%s\n' "${settings[@]/=/: }" "${FLINK_PROPERTIES:-}")
  envsubst <<<"$text" >"$file"
fi

case ${1:-} in
  jobmanager | taskmanager | standalone-job) exec "$FLINK_HOME/bin/$1.sh" start-foreground "${@:2}" ;;
  history-server) exec "$FLINK_HOME/bin/historyserver.sh" start-foreground "${@:2}" ;;
  *) exec "$@" ;;
esac
