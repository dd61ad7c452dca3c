import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.Random;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * Counts ten times a second and keeps a journal.
 *
 * Usage: JOURNAL [--ballast-mb N] [--main-seconds N] [ARGUMENT]...
 * Every argument after the first is written to JOURNAL.args, each followed by a NUL.
 */
public class Witness extends Journal<Long> {
    private final int ballastMb;

    Witness(String journal, int ballastMb) {
        super(journal);
        this.ballastMb = ballastMb;
    }

    public static void main(String[] args) throws Exception {
        Journal.recordMain(args[0]);
        StringBuilder recorded = new StringBuilder();
        Arrays.stream(args).skip(1).forEach(argument -> recorded.append(argument).append('\0'));
        Files.writeString(Paths.get(args[0] + ".args"), recorded);
        int ballastMb = Integer.parseInt(Arguments.option(args, "--ballast-mb", "0"));
        Thread.sleep(1000L * Integer.parseInt(Arguments.option(args, "--main-seconds", "0")));

        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
        env.fromSequence(0, Long.MAX_VALUE - 1).uid("source").setParallelism(1)
                .filter(new Witness(args[0], ballastMb)).uid("witness").setParallelism(1)
                .print().uid("sink");
        env.execute("witness");
    }

    @Override
    public void initializeState(FunctionInitializationContext context) throws Exception {
        fill(context.getOperatorStateStore().getListState(new ListStateDescriptor<>("ballast", byte[].class)));
        super.initializeState(context);
    }

    /** Tops restored ballast up to its size, with random bytes so that compression cannot shrink it. */
    private void fill(ListState<byte[]> ballast) throws Exception {
        int missing = ballastMb;
        for (byte[] ignored : ballast.get()) {
            missing--;
        }
        Random random = new Random();
        for (; missing > 0; missing--) {
            byte[] megabyte = new byte[1 << 20];
            random.nextBytes(megabyte);
            ballast.add(megabyte);
        }
    }

    @Override
    public boolean filter(Long record) throws Exception {
        super.filter(record);
        Thread.sleep(100);
        return false;
    }
}
