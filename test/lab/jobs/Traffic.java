import java.io.FileOutputStream;
import java.io.PrintStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Sends 0, 1, 2... to the topic "orders" 20 times a second, and reads what is committed to "counts".
 * Each record becomes a line of the file named after its topic.
 *
 * Usage: FOLDER
 */
public class Traffic {
    private static final String BROKER = "kafka:9092";

    public static void main(String[] args) throws Exception {
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", BROKER, "default.api.timeout.ms", 600_000))) {
            admin.createTopics(List.of(new NewTopic("orders", 2, (short) 1), new NewTopic("counts", 1, (short) 1)))
                    .all().get();
        }
        produce(new PrintStream(new FileOutputStream(args[0] + "/orders", true)));
        consume(new PrintStream(new FileOutputStream(args[0] + "/counts", true)));
    }

    private static void produce(PrintStream sent) {
        var producer = new KafkaProducer<>(
                Map.of("bootstrap.servers", BROKER), new StringSerializer(), new StringSerializer());
        var next = new AtomicInteger();
        Executors.newSingleThreadScheduledExecutor().scheduleWithFixedDelay(() -> {
            int order = next.getAndIncrement();
            // A key's orders share a partition, so they are counted in sequence.
            producer.send(new ProducerRecord<>("orders", order % 2, null, String.valueOf(order)), (ignored, error) -> {
                if (error == null) sent.println(order);
                else error.printStackTrace();
            });
        }, 0, 50, TimeUnit.MILLISECONDS);
    }

    private static void consume(PrintStream received) {
        var consumer = new KafkaConsumer<>(
                Map.of("bootstrap.servers", BROKER, "isolation.level", "read_committed", "auto.offset.reset", "earliest"),
                new StringDeserializer(), new StringDeserializer());
        consumer.assign(List.of(new TopicPartition("counts", 0)));
        while (true) {
            consumer.poll(Duration.ofSeconds(1)).forEach(record -> received.println(record.value()));
        }
    }
}
