package bench;

import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;
import java.nio.file.Path;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.Collector;

final class Counter {
  static void build(StreamExecutionEnvironment env, Path input, String output) {
    String file = input.resolve("visit.jsonl").toString();
    var visits = JsonSource.of(file, env.getParallelism(), String.class, Counter::parse);
    env.fromSource(visits, WatermarkStrategy.noWatermarks(), "visits")
        .keyBy(user -> user, Types.STRING)
        .flatMap(new Count())
        .sinkTo(JsonSink.of(output, (row, json) -> {
          json.writeStringField("user", row.f0);
          json.writeNumberField("count", row.f1);
        }));
  }

  private static String parse(JsonParser json) throws IOException {
    String user = null;
    for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
      json.nextToken();
      if (name.equals("user")) user = json.getText();
      else json.skipChildren();
    }
    return user;
  }

  static final class Count extends RichFlatMapFunction<String, Tuple2<String, Long>> {
    private transient ValueState<Long> state;

    @Override
    public void open(OpenContext context) {
      state = getRuntimeContext().getState(new ValueStateDescriptor<>("count", Types.LONG));
    }

    @Override
    public void flatMap(String user, Collector<Tuple2<String, Long>> out) throws IOException {
      Long before = state.value();
      long count = before == null ? 1 : before + 1;
      state.update(count);
      if (count > 1 && Long.bitCount(count) == 1) out.collect(Tuple2.of(user, count));
    }
  }
}
