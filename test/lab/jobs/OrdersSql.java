import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;

/**
 * What Orders does, as a SQL statement set. Its main() returns once the job is submitted.
 *
 * Usage: JOURNAL
 */
public class OrdersSql {
    public static void main(String[] args) throws Exception {
        Journal.recordMain(args[0]);
        String kafka = "'connector' = 'kafka', 'format' = 'raw', 'properties.bootstrap.servers' = '" + Orders.BROKER + "'";

        TableEnvironment tables = TableEnvironment.create(EnvironmentSettings.inStreamingMode());
        tables.executeSql("CREATE TABLE orders (id STRING, arrival AS PROCTIME()) WITH (" + kafka
                + ", 'topic' = 'orders', 'properties.group.id' = 'orders', 'scan.startup.mode' = 'earliest-offset')");
        tables.executeSql("CREATE TABLE counts (line STRING) WITH (" + kafka
                + ", 'topic' = 'counts', 'sink.delivery-guarantee' = 'exactly-once'"
                + ", 'sink.transactional-id-prefix' = 'orders'"
                + ", 'properties.transaction.timeout.ms' = '" + Orders.TRANSACTION_TIMEOUT_MS + "')");
        tables.executeSql("CREATE TABLE journal (line STRING) WITH ('connector' = 'journal', 'path' = '" + args[0] + "')");
        tables.executeSql("CREATE VIEW counted AS SELECT id || ' ' || CAST("
                + "COUNT(id) OVER (PARTITION BY MOD(CAST(id AS BIGINT), 10) ORDER BY arrival"
                + " ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS STRING) AS line FROM orders");
        tables.executeSql("EXECUTE STATEMENT SET BEGIN"
                + " INSERT INTO counts SELECT line FROM counted;"
                + " INSERT INTO journal SELECT line FROM counted;"
                + " END");
    }
}
