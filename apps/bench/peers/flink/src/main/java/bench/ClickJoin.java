package bench;

import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.api.java.tuple.Tuple5;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

public final class ClickJoin {
  private static final long WAIT_SECONDS = 10;

  /** A hit has a payload, and an action has none. */
  public static final class Event {
    public String hitId;
    public long hitTime;
    public long time;
    public boolean isClick;
    public String payload;
  }

  static void build(StreamExecutionEnvironment env, Path input, String output) {
    read(env, input.resolve("hit.jsonl"))
        .union(read(env, input.resolve("action.jsonl")))
        .keyBy(event -> Tuple2.of(event.hitId, event.hitTime),
            Types.<Tuple2<String, Long>>TUPLE(Types.STRING, Types.LONG))
        .process(new Join())
        .sinkTo(JsonSink.of(output, (row, json) -> {
          json.writeStringField("hit_id", row.f0);
          json.writeNumberField("hit_time", row.f1);
          json.writeBooleanField("is_click", row.f4 != 0);
          json.writeNumberField("show_time", row.f3);
          json.writeNumberField("click_time", row.f4);
          json.writeStringField("hit_payload", row.f2);
        }));
  }

  private static DataStream<Event> read(StreamExecutionEnvironment env, Path file) {
    // Without alignment one file runs ahead, and the state grows with the input.
    var watermarks = WatermarkStrategy.<Event>forBoundedOutOfOrderness(Duration.ofSeconds(10))
        .withTimestampAssigner((event, previous) -> event.time * 1000)
        .withWatermarkAlignment("files", Duration.ofSeconds(30), Duration.ofMillis(20));
    var source = JsonSource.of(file.toString(), 1, Event.class, ClickJoin::parse);
    return env.fromSource(source, watermarks, file.getFileName().toString()).setParallelism(1);
  }

  private static Event parse(JsonParser json) throws IOException {
    Event event = new Event();
    for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
      json.nextToken();
      switch (name) {
        case "hit_id" -> event.hitId = json.getText();
        case "hit_time" -> event.hitTime = json.getLongValue();
        case "hit_payload" -> event.payload = json.getText();
        case "action_time" -> event.time = json.getLongValue();
        case "is_click" -> event.isClick = json.getBooleanValue();
        default -> json.skipChildren();
      }
    }
    if (event.payload != null) event.time = event.hitTime;
    return event;
  }

  static final class Join
      extends KeyedProcessFunction<Tuple2<String, Long>, Event, Tuple5<String, Long, String, Long, Long>> {
    /** The payload, and the times of the show and the click. A tuple serializes faster than a POJO. */
    private transient ValueState<Tuple3<String, Long, Long>> state;

    @Override
    public void open(OpenContext context) {
      var type = Types.<Tuple3<String, Long, Long>>TUPLE(Types.STRING, Types.LONG, Types.LONG);
      state = getRuntimeContext().getState(new ValueStateDescriptor<>("window", type));
    }

    @Override
    public void processElement(Event event, Context context, Collector<Tuple5<String, Long, String, Long, Long>> out)
        throws IOException {
      long close = event.hitTime + WAIT_SECONDS;
      if (event.time >= close || event.time * 1000 <= context.timerService().currentWatermark()) return;
      Tuple3<String, Long, Long> window = state.value();
      if (window == null) {
        window = Tuple3.of(null, 0L, 0L);
        context.timerService().registerEventTimeTimer(close * 1000 - 1);
      }
      if (event.payload != null) window.f0 = event.payload;
      else if (event.isClick) window.f2 = event.time;
      else window.f1 = event.time;
      state.update(window);
    }

    @Override
    public void onTimer(long time, OnTimerContext context, Collector<Tuple5<String, Long, String, Long, Long>> out)
        throws IOException {
      Tuple3<String, Long, Long> window = state.value();
      Tuple2<String, Long> key = context.getCurrentKey();
      if (window.f0 != null && window.f1 != 0) out.collect(Tuple5.of(key.f0, key.f1, window.f0, window.f1, window.f2));
      state.clear();
    }
  }
}
