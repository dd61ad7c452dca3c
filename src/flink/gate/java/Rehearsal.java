package flinkoperator;

import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Collections;
import org.apache.flink.api.common.functions.RichFilterFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.client.deployment.application.executors.EmbeddedExecutorServiceLoader;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.core.fs.Path;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * Makes a new cluster load the code that a real job needs first: its scheduler, its network stack, its state backend,
 * and the file systems of the directories in the request, which it only looks at. It prints nothing and ends
 * within a minute.
 */
public class Rehearsal extends RichFilterFunction<Long> implements KeySelector<Long, Long> {
    private final ArrayList<String> directories = new ArrayList<>();
    private transient ValueState<Long> state;

    /** Goes around the gate, and around the list of jobs that Flink takes for the application's. */
    static void submit(Gate gate, JsonNode request) throws Exception {
        Configuration config = new Configuration(gate.config);
        config.removeConfig(PipelineOptions.CLASSPATHS);
        String jar = Rehearsal.class.getProtectionDomain().getCodeSource().getLocation().toString();
        config.set(PipelineOptions.JARS, Collections.singletonList(jar));
        config.setString("$internal.pipeline.job-id", request.get("jobId").asText());
        if (request.has("savepointPath")) Gate.setRestorePath(config, request.get("savepointPath").asText());
        request.get("configuration").fields()
                .forEachRemaining(entry -> config.setString(entry.getKey(), entry.getValue().asText()));

        Rehearsal rehearsal = new Rehearsal();
        request.get("directories").forEach(directory -> rehearsal.directories.add(directory.asText()));
        rehearsal.lookAtDirectories();
        StreamExecutionEnvironment env = new StreamExecutionEnvironment(
                new EmbeddedExecutorServiceLoader(new ArrayList<>(), gate.dispatcher, gate.retries),
                config, Rehearsal.class.getClassLoader());
        int parallelism = request.get("parallelism").asInt();
        env.setParallelism(parallelism).setMaxParallelism(parallelism).getCheckpointConfig().disableCheckpointing();
        env.fromSequence(1, 6000L * parallelism).filter(new Pace()).keyBy(rehearsal).filter(rehearsal).print();
        env.executeAsync();
    }

    private void lookAtDirectories() {
        for (String directory : directories) {
            try {
                new Path(directory).getFileSystem().exists(new Path(directory));
            } catch (Exception unusable) {
                // The real job will say so.
            }
        }
    }

    /** A TaskManager checks the job's jars as it fetches them, which is slow until that code has been compiled. */
    private static void hashLikeAJar() throws Exception {
        MessageDigest digest = MessageDigest.getInstance("SHA-1");
        byte[] block = new byte[4096];
        for (int count = 0; count < 4096; count++) digest.update(block);
    }

    @Override
    public Long getKey(Long number) {
        return number % 8;
    }

    @Override
    public boolean filter(Long number) throws Exception {
        if (state == null) {
            lookAtDirectories();
            hashLikeAJar();
            state = getRuntimeContext().getState(new ValueStateDescriptor<>("last", Long.class));
        }
        state.update(number);
        return false;
    }

    public static class Pace extends RichFilterFunction<Long> {
        @Override
        public boolean filter(Long number) throws InterruptedException {
            Thread.sleep(10);
            return true;
        }
    }
}
