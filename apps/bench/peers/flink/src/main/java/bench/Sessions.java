package bench;

import java.nio.file.Path;
import java.time.Duration;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple4;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.windowing.WindowFunction;
import org.apache.flink.streaming.api.windowing.assigners.EventTimeSessionWindows;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;

final class Sessions {
  /** Flink merges windows that only touch, but bids that are 10 s apart belong to two sessions. */
  private static final Duration GAP = Duration.ofSeconds(10).minusMillis(1);

  static void build(StreamExecutionEnvironment env, Path input, String output) {
    var watermarks = WatermarkStrategy.<Bid>forBoundedOutOfOrderness(Duration.ofSeconds(4))
        .withTimestampAssigner((bid, previous) -> bid.time * 1000);
    var bids = JsonSource.of(input.resolve("bid.jsonl").toString(), 1, Bid.class, Bid::parse);
    env.fromSource(bids, watermarks, "bids")
        .setParallelism(1)
        .map(bid -> bid.bidder, Types.LONG)
        .setParallelism(1)
        .keyBy(bidder -> bidder, Types.LONG)
        .window(EventTimeSessionWindows.withGap(GAP))
        .aggregate(new Count(), new Emit())
        .sinkTo(JsonSink.of(output, (row, json) -> {
          json.writeNumberField("bidder", row.f0);
          json.writeNumberField("bids", row.f1);
          json.writeNumberField("start", row.f2);
          json.writeNumberField("end", row.f3);
        }));
  }

  static final class Count implements AggregateFunction<Long, Long, Long> {
    @Override
    public Long createAccumulator() {
      return 0L;
    }

    @Override
    public Long add(Long bidder, Long count) {
      return count + 1;
    }

    @Override
    public Long merge(Long earlier, Long later) {
      return earlier + later;
    }

    @Override
    public Long getResult(Long count) {
      return count;
    }
  }

  static final class Emit implements WindowFunction<Long, Tuple4<Long, Long, Long, Long>, Long, TimeWindow> {
    @Override
    public void apply(
        Long bidder, TimeWindow window, Iterable<Long> count, Collector<Tuple4<Long, Long, Long, Long>> out) {
      out.collect(Tuple4.of(bidder, count.iterator().next(), window.getStart() / 1000, (window.getEnd() + 1) / 1000));
    }
  }
}
