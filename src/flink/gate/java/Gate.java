package flinkoperator;

import static flinkoperator.Reflect.call;
import static flinkoperator.Reflect.field;

import java.io.File;
import java.lang.reflect.Proxy;
import java.net.URI;
import java.net.URL;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.JobID;
import org.apache.flink.client.deployment.application.FromClasspathEntryClassInformationProvider;
import org.apache.flink.client.deployment.application.JarManifestParser;
import org.apache.flink.configuration.ConfigUtils;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.core.fs.Path;
import org.apache.flink.runtime.dispatcher.DispatcherGateway;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.JsonNodeFactory;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.concurrent.FutureUtils;
import org.apache.flink.util.concurrent.ScheduledExecutor;
import org.slf4j.LoggerFactory;

/**
 * An application cluster's entry class, which runs the job's main() and holds its submission until it is released.
 * It stands between main() and the dispatcher. Every API submits that way, and has by then uploaded the job's jars.
 */
public final class Gate {
    private static final String SUBMIT = "submitJob";

    /** Null unless this JobManager is the leader. */
    static volatile Gate current;

    final ClassLoader userCode = Thread.currentThread().getContextClassLoader();
    Configuration config;
    DispatcherGateway dispatcher;
    ScheduledExecutor retries;
    volatile ObjectNode status = state("starting");

    private final CompletableFuture<Object> accepted = new CompletableFuture<>();
    private String jobId;
    private Object plan;
    private Configuration settings;
    private Callable<Object> submit;

    /** Never ends while this JobManager leads: Flink would exit over an exception, or over a main() without a job. */
    public static void main(String[] args) throws InterruptedException {
        Gate gate = current = new Gate();
        try {
            gate.run(args);
            Thread.sleep(Long.MAX_VALUE);
        } finally {
            if (current == gate) current = null;
        }
    }

    private void run(String[] args) throws InterruptedException {
        try {
            intercept();
            if (hasEnded()) {
                markReleased();
                return;
            }
        } catch (Exception | LinkageError lack) {
            stop("unsupported", "why", lack);
            return;
        }
        try {
            Class.forName(entryClass(), true, userCode).getMethod("main", String[].class).invoke(null, (Object) args);
            if (is("starting")) {
                stop("failed", "error", new IllegalStateException("main() returned without calling execute()"));
            }
        } catch (Throwable thrown) {
            // That is how Flink tells main() that another JobManager has taken over.
            boolean deposed = ExceptionUtils.findThrowable(thrown, InterruptedException.class).isPresent();
            if (deposed && !is("released")) throw new InterruptedException();
            stop("failed", "error", thrown);
        }
    }

    private void intercept() throws Exception {
        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
        config = new Configuration((Configuration) env.getConfiguration());
        jobId = config.getString("$internal.pipeline.job-id", null);
        Object executors = field(env, "executorServiceLoader").get(env);
        retries = (ScheduledExecutor) field(executors, "retryExecutor").get(executors);
        dispatcher = (DispatcherGateway) field(executors, "dispatcherGateway").get(executors);
        if (Arrays.stream(DispatcherGateway.class.getMethods()).noneMatch(method -> method.getName().equals(SUBMIT))) {
            throw new NoSuchMethodException(SUBMIT);
        }
        Class<?>[] gateway = {DispatcherGateway.class};
        field(executors, "dispatcherGateway").set(executors, Proxy.newProxyInstance(userCode, gateway, (proxy, method, args) -> {
            Callable<Object> forward = () -> Reflect.invoke(dispatcher, method, args);
            return method.getName().equals(SUBMIT) ? hold(args[0], forward) : forward.call();
        }));
        // For a job that HA has recovered, execute() submits nothing.
        if (recoveredBy(executors).contains(JobID.fromHexString(jobId))) markReleased();
    }

    private static Collection<?> recoveredBy(Object executors) throws ReflectiveOperationException {
        try {
            return (Collection<?>) field(executors, "submittedJobIds").get(executors);
        } catch (NoSuchFieldException fromFlink23) {
            return (Collection<?>) field(executors, "suspendedJobIds").get(executors);
        }
    }

    /** With HA, this file is all that a JobManager knows of a job that ended under an earlier one. */
    private boolean hasEnded() throws Exception {
        String results = config.getString("job-result-store.storage-path", null);
        if (results == null) return false;
        // In the order in which Flink renames it.
        for (String suffix : new String[] {"_DIRTY.json", ".json"}) {
            Path result = new Path(results, jobId + suffix);
            if (result.getFileSystem().exists(result)) return true;
        }
        return false;
    }

    private String entryClass() throws Exception {
        String named = config.getString("$internal.operator.gate.main", null);
        if (named != null) return named;
        List<URI> jars = ConfigUtils.decodeListFromConfig(config, PipelineOptions.JARS, URI::new);
        if (!jars.isEmpty()) {
            return JarManifestParser.findFirstManifestAttribute(new File(jars.get(0)), "program-class", "Main-Class")
                    .orElseThrow(() -> new ClassNotFoundException("the jar's manifest names no main class"));
        }
        List<URL> classpath = ConfigUtils.decodeListFromConfig(config, PipelineOptions.CLASSPATHS, URL::new);
        return (classpath.isEmpty()
                        ? FromClasspathEntryClassInformationProvider.createFromSystemClasspath()
                        : FromClasspathEntryClassInformationProvider.createFromClasspath(classpath))
                .getJobClassName().get();
    }

    private synchronized CompletableFuture<Object> hold(Object plan, Callable<Object> submit) {
        if (!is("starting")) {
            return FutureUtils.completedExceptionally(new IllegalStateException("An application runs only one job"));
        }
        try {
            if (!call(plan, "getJobID").toString().equals(jobId)) {
                stop("unsupported", "why", new IllegalStateException("main() sets a job id of its own"));
                return accepted;
            }
            settings = Plans.settingsOf(plan, config);
            ObjectNode held = state("held").put("allowNonRestoredState", restoreFrom("any").allowNonRestoredState());
            Plans.describe(plan, settings, userCode, held);
            this.plan = plan;
            this.submit = submit;
            status = held;
        } catch (ReflectiveOperationException | LinkageError lack) {
            stop("unsupported", "why", lack);
        } catch (Exception invalid) {
            stop("failed", "error", invalid);
        }
        return accepted;
    }

    private SavepointRestoreSettings restoreFrom(String path) {
        if (path == null) return SavepointRestoreSettings.none();
        setRestorePath(settings, path);
        return SavepointRestoreSettings.fromConfiguration(settings);
    }

    static void setRestorePath(Configuration settings, String path) {
        settings.setString("execution.savepoint.path", path);
        settings.setString("execution.state-recovery.path", path);
    }

    /** The dispatcher's answer, or null if there is no such job to release. */
    synchronized CompletableFuture<Object> release(String id, String path) throws Exception {
        if (!id.equals(jobId) || !"held".equals(config.getString("$internal.operator.gate.role", null))) return null;
        if (is("held")) {
            call(plan, "setSavepointRestoreSettings", restoreFrom(path));
            CompletableFuture<?> answer = (CompletableFuture<?>) submit.call();
            status = state("released");
            answer.whenComplete((ack, refusal) -> {
                if (refusal == null) {
                    accepted.complete(ack);
                } else {
                    status = state("failed").put("error", ExceptionUtils.stringifyException(refusal));
                    accepted.completeExceptionally(refusal);
                }
            });
            return accepted;
        }
        return is("released") ? accepted : null;
    }

    private void markReleased() {
        status = state("released");
        accepted.complete(null);
    }

    /** Once the job is released, it speaks for itself. */
    private synchronized void stop(String state, String field, Throwable cause) {
        LoggerFactory.getLogger(Gate.class).error("The application did not run to its end", cause);
        if (is("starting") || is("held")) status = state(state).put(field, ExceptionUtils.stringifyException(cause));
    }

    boolean is(String state) {
        return status.get("state").asText().equals(state);
    }

    private static ObjectNode state(String state) {
        return JsonNodeFactory.instance.objectNode().put("state", state);
    }
}
