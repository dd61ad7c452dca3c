import java.util.Arrays;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * Kafka to a keyed count to Kafka, exactly once. Order n has the key n % 10, and gives the record "n count".
 *
 * Usage: JOURNAL [--limit NUMBER] [--uid UID] [--state long|string] [--poison] [--await]
 */
public class Orders {
    static final String BROKER = "kafka:9092";
    /** The most that the broker allows. Flink's default is longer. */
    static final String TRANSACTION_TIMEOUT_MS = "900000";

    public static void main(String[] args) throws Exception {
        Journal.recordMain(args[0]);
        Integer.parseInt(Arguments.option(args, "--limit", "1"));
        String uid = Arguments.option(args, "--uid", "count-orders");
        boolean asText = Arguments.option(args, "--state", "long").equals("string");

        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
        env.fromSource(source(), WatermarkStrategy.noWatermarks(), "orders").uid("orders")
                .keyBy(order -> Long.parseLong(order) % 10, Types.LONG)
                .map(new Count(asText, Arrays.asList(args).contains("--poison"))).uid(uid).name(uid)
                // Chained to the sink, the journal has no tick until that too can take a record.
                .filter(new Journal<>(args[0])).uid("journal").setParallelism(1)
                .sinkTo(sink()).uid("counts").setParallelism(1);
        if (Arrays.asList(args).contains("--await")) env.executeAsync("orders").getJobExecutionResult().get();
        else env.execute("orders");
    }

    private static KafkaSource<String> source() {
        return KafkaSource.<String>builder()
                .setBootstrapServers(BROKER)
                .setTopics("orders")
                .setGroupId("orders")
                .setStartingOffsets(OffsetsInitializer.earliest())
                .setValueOnlyDeserializer(new SimpleStringSchema())
                .build();
    }

    private static KafkaSink<String> sink() {
        return KafkaSink.<String>builder()
                .setBootstrapServers(BROKER)
                .setDeliveryGuarantee(DeliveryGuarantee.EXACTLY_ONCE)
                .setTransactionalIdPrefix("orders")
                .setProperty("transaction.timeout.ms", TRANSACTION_TIMEOUT_MS)
                .setRecordSerializer(KafkaRecordSerializationSchema.builder()
                        .setTopic("counts")
                        .setValueSerializationSchema(new SimpleStringSchema())
                        .build())
                .build();
    }

    static class Count extends RichMapFunction<String, String> {
        private final boolean asText;
        private final boolean poisoned;
        private transient ValueState<Long> number;
        private transient ValueState<String> text;

        Count(boolean asText, boolean poisoned) {
            this.asText = asText;
            this.poisoned = poisoned;
        }

        @Override
        public void open(OpenContext context) {
            if (asText) text = getRuntimeContext().getState(new ValueStateDescriptor<>("count", Types.STRING));
            else number = getRuntimeContext().getState(new ValueStateDescriptor<>("count", Types.LONG));
        }

        @Override
        public String map(String order) throws Exception {
            if (poisoned) {
                throw new RuntimeException(
                        "cannot handle order " + order, new IllegalStateException("currency table is empty"));
            }
            if (asText) text.update(text.value() == null ? "1" : String.valueOf(Long.parseLong(text.value()) + 1));
            else number.update(number.value() == null ? 1 : number.value() + 1);
            return order + " " + (asText ? text : number).value();
        }
    }
}
