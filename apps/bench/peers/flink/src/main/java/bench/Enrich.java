package bench;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.Collector;

final class Enrich {
  private static final int SIDE_ROWS = 10_000;

  static void build(StreamExecutionEnvironment env, Path input, String output) {
    var bids = JsonSource.of(input.resolve("bid.jsonl").toString(), env.getParallelism(), Bid.class, Bid::parse);
    env.fromSource(bids, WatermarkStrategy.noWatermarks(), "bids")
        .flatMap(new Lookup(input.resolve("side.jsonl").toFile()))
        .sinkTo(JsonSink.of(output, (bid, json) -> {
          json.writeNumberField("auction", bid.auction);
          json.writeNumberField("bidder", bid.bidder);
          json.writeNumberField("price", bid.price);
          json.writeNumberField("date_time", bid.time);
          json.writeStringField("value", bid.value);
        }));
  }

  /** Each task holds the whole side table, as Flink's lookup join on a file does. */
  static final class Lookup extends RichFlatMapFunction<Bid, Bid> {
    private final File file;
    private transient Map<Long, String> side;

    Lookup(File file) {
      this.file = file;
    }

    @Override
    public void open(OpenContext context) throws IOException {
      side = new HashMap<>();
      try (JsonParser json = new JsonFactory().createParser(file)) {
        long key = 0;
        while (json.nextToken() != null) {
          if (!json.currentToken().isScalarValue()) continue;
          if (json.currentName().equals("key")) key = json.getLongValue();
          else side.put(key, json.getText());
        }
      }
    }

    @Override
    public void flatMap(Bid bid, Collector<Bid> out) {
      bid.value = side.get(bid.auction % SIDE_ROWS);
      if (bid.value != null) out.collect(bid);
    }
  }
}
