package flinkoperator;

import static flinkoperator.Reflect.call;

import java.io.Serializable;
import java.util.Map;
import java.util.concurrent.Executor;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.runtime.OperatorIDPair;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.JobVertex;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.util.InstantiationUtil;
import org.apache.flink.util.TemporaryClassLoaderContext;

/** Reads what main() submits: a JobGraph, or from Flink 2 on a StreamGraph. */
final class Plans {
    /**
     * The configuration file, with what main() has changed. A standalone JobManager that starts without a savepoint
     * resets the handling of unclaimed state in its own copy, `cluster`.
     */
    static Configuration settingsOf(Object plan, Configuration cluster) throws Exception {
        Configuration settings = GlobalConfiguration.loadConfiguration();
        Map<String, String> given = cluster.toMap();
        ((Configuration) call(plan, "getJobConfiguration")).toMap().forEach((key, value) -> {
            if (!value.equals(given.get(key))) settings.setString(key, value);
        });
        return settings;
    }

    static void describe(Object plan, Configuration settings, ClassLoader userCode, ObjectNode into) throws Exception {
        into.put("elastic", settings.getString("jobmanager.scheduler", "").toLowerCase().startsWith("adaptive")
                || settings.containsKey("scheduler-mode"));
        Map<String, String> overrides = settings.get(PipelineOptions.PARALLELISM_OVERRIDES);
        ArrayNode operators = into.putArray("operators");
        for (JobVertex vertex : jobGraphOf(plan, userCode).getVertices()) {
            int parallelism = vertex.getParallelism();
            int override = Integer.parseInt(overrides.getOrDefault(vertex.getID().toString(), String.valueOf(parallelism)));
            // Not every Flink 2 applies overrides to a StreamGraph.
            parallelism = plan instanceof JobGraph ? override : Math.min(override, parallelism);
            for (OperatorIDPair pair : vertex.getOperatorIDs()) {
                ObjectNode operator = operators.addObject().put("name", vertex.getName()).put("parallelism", parallelism);
                if (vertex.getMaxParallelism() > 0) operator.put("maxParallelism", vertex.getMaxParallelism());
                ArrayNode ids = operator.putArray("ids").add(pair.getGeneratedOperatorID().toString());
                pair.getUserDefinedOperatorID().ifPresent(id -> ids.add(id.toString()));
            }
        }
    }

    private static JobGraph jobGraphOf(Object plan, ClassLoader userCode) throws Exception {
        if (plan instanceof JobGraph) return (JobGraph) plan;
        try (TemporaryClassLoaderContext ignored = TemporaryClassLoaderContext.of(userCode)) {
            // Translating changes a graph, and Flink has yet to translate this one.
            StreamGraph copy = (StreamGraph) InstantiationUtil.clone((Serializable) plan, userCode);
            call(copy, "deserializeUserDefinedInstances", userCode, (Executor) Runnable::run);
            return (JobGraph) call(copy, "getJobGraph", userCode);
        }
    }
}
