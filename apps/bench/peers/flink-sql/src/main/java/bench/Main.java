package bench;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.TableDescriptor;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;

/**
 * Runs queries over Nexmark's three files as one job. The rows of NAME.sql go to the folder NAME.
 *
 * <p>Usage: Main QUERY_FOLDER NAME,NAME... INPUT_FOLDER OUTPUT_FOLDER [FLINK_OPTION=VALUE]...
 */
public final class Main {
  private static final Map<String, String> COLUMNS =
      Map.of(
          "person", "id BIGINT NOT NULL, name STRING, emailAddress STRING, creditCard STRING, city STRING, state STRING",
          "auction",
              "id BIGINT NOT NULL, itemName STRING, description STRING, initialBid BIGINT, reserve BIGINT, "
                  + "expires TIMESTAMP_LTZ(3), seller BIGINT, category BIGINT",
          "bid", "auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, url STRING");

  public static void main(String[] args) throws Exception {
    Map<String, String> options = new HashMap<>(Map.of("table.local-time-zone", "UTC"));
    for (int index = 4; index < args.length; index++) {
      String[] option = args[index].split("=", 2);
      options.put(option[0], option[1]);
    }
    var configuration = Configuration.fromMap(options);
    var tables = StreamTableEnvironment.create(StreamExecutionEnvironment.createLocalEnvironment(configuration));
    tables.getConfig().addConfiguration(configuration);
    COLUMNS.forEach(
        (name, columns) ->
            tables.createTemporaryTable(name, json(Path.of(args[2], name + ".jsonl")).schema(schema(columns)).build()));
    tables.createTemporarySystemFunction("side_input", new SideInput(Path.of(args[2], "side.jsonl").toFile()));
    var job = tables.createStatementSet();
    for (String name : args[1].split(",")) {
      String query = Files.readString(Path.of(args[0], name + ".sql"));
      job.add(tables.sqlQuery(query).insertInto(json(Path.of(args[3], name)).build()));
    }
    job.execute().await();
    // Everything is committed, so the cluster's slow shutdown is not counted.
    Runtime.getRuntime().halt(0);
  }

  private static TableDescriptor.Builder json(Path path) {
    return TableDescriptor.forConnector("filesystem")
        .option("path", path.toAbsolutePath().toString())
        .format("json")
        .option("json.timestamp-format.standard", "ISO-8601");
  }

  private static Schema schema(String columns) {
    var schema = Schema.newBuilder();
    for (String column : (columns + ", dateTime TIMESTAMP_LTZ(3), extra STRING").split(", ")) {
      String[] nameAndType = column.split(" ", 2);
      schema.column(nameAndType[0], nameAndType[1]);
    }
    // With a unique key, a join reads a row of state directly, and does not scan for it.
    if (columns.startsWith("id ")) schema.primaryKey("id");
    return schema.watermark("dateTime", "`dateTime` - INTERVAL '4' SECOND").build();
  }
}
