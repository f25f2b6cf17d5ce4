package bench;

import java.util.Arrays;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.AutoOffsetReset;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.apache.kafka.streams.processor.TimestampExtractor;
import org.apache.kafka.streams.state.Stores;

/** Takes HITS ACTIONS OUTPUT [SETTING=VALUE]..., and ends once every partition's output is committed. */
public final class Main {
  public static void main(String[] args) {
    var settings = new Properties();
    for (String assignment : Arrays.copyOfRange(args, 3, args.length)) {
      String[] parts = assignment.split("=", 2);
      settings.put(parts[0], parts[1]);
    }
    var done = new CompletableFuture<Void>();
    Set<Integer> ended = ConcurrentHashMap.newKeySet();
    IntConsumer onPartitionEnd = partition -> {
      ended.add(partition);
      if (ended.size() == Topics.PARTITIONS) done.complete(null);
    };

    TimestampExtractor eventTime = (record, partitionTime) -> ((Event) record.value()).time * 1000;
    Deserializer<Event> events = (topic, bytes) -> Event.parse(bytes);
    var store = Stores.keyValueStoreBuilder(
        Stores.persistentKeyValueStore(ClickJoin.STORE), Serdes.Bytes(), Serdes.ByteArray());
    var topology = new Topology()
        .addSource(AutoOffsetReset.earliest(), "events", eventTime, new ByteArrayDeserializer(),
            events, args[0], args[1])
        .addProcessor("join", () -> new ClickJoin(onPartitionEnd), "events")
        .addStateStore(store.withCachingEnabled(), "join")
        .addSink("rows", args[2], new ByteArraySerializer(), new ByteArraySerializer(), "join");

    // Closing commits the last transaction.
    try (var streams = new KafkaStreams(topology, settings)) {
      streams.setUncaughtExceptionHandler(cause -> {
        done.completeExceptionally(cause);
        return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
      });
      streams.start();
      done.join();
    }
  }
}
