import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.nio.file.StandardOpenOption;
import java.util.UUID;
import org.apache.flink.api.common.functions.FilterFunction;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;

/**
 * Counts the records that pass and keeps a journal, from which lost state, downtime and two copies
 * running at once can be read without trusting the operator. Its parallelism must be 1.
 * A line is: epoch-millis run-id (fresh|restored|tick|snapshot|committed) count.
 */
public class Journal<T> implements FilterFunction<T>, CheckpointedFunction, CheckpointListener {
    private final String path;
    private transient ListState<Long> state;
    private transient String run;
    private transient long count;
    private transient long snapshotted;

    Journal(String path) {
        this.path = path;
    }

    /** Adds a line with the time to PATH.mains. Each job's main() begins with this. */
    static void recordMain(String path) throws IOException {
        append(path + ".mains", String.valueOf(System.currentTimeMillis()));
    }

    @Override
    public void initializeState(FunctionInitializationContext context) throws Exception {
        run = UUID.randomUUID().toString().substring(0, 8);
        state = context.getOperatorStateStore().getListState(new ListStateDescriptor<>("count", Long.class));
        for (long stored : state.get()) {
            count += stored;
        }
        write(context.isRestored() ? "restored" : "fresh", count);
    }

    @Override
    public boolean filter(T ignored) throws Exception {
        write("tick", ++count);
        return true;
    }

    @Override
    public void snapshotState(FunctionSnapshotContext context) throws Exception {
        state.clear();
        state.add(snapshotted = count);
        write("snapshot", count);
    }

    @Override
    public void notifyCheckpointComplete(long checkpointId) throws Exception {
        write("committed", snapshotted);
    }

    private void write(String what, long value) throws IOException {
        append(path, System.currentTimeMillis() + " " + run + " " + what + " " + value);
    }

    private static void append(String file, String line) throws IOException {
        Files.writeString(Paths.get(file), line + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    }
}
