package bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** The work around a run, for every system: BROKER, then `load HITS ACTIONS FOLDER`, `create TOPIC` or `drain TOPIC FILE`. */
public final class Topics {
  static final int PARTITIONS = 4;
  private static final Duration LONGEST_DRAIN = Duration.ofMinutes(5);

  private final String broker;
  private final Admin admin;

  private Topics(String broker, Admin admin) {
    this.broker = broker;
    this.admin = admin;
  }

  public static void main(String[] args) throws Exception {
    try (Admin admin = Admin.create(Map.<String, Object>of("bootstrap.servers", args[0]))) {
      var topics = new Topics(args[0], admin);
      switch (args[1]) {
        case "load" -> topics.load(args[2], args[3], Path.of(args[4]));
        case "create" -> topics.create(args[2]);
        case "drain" -> topics.drain(args[2], Path.of(args[3]));
        default -> throw new IllegalArgumentException("There is no action " + args[1]);
      }
    }
  }

  private void create(String topic) throws Exception {
    // Kafka Streams stamps its output with event times, which are older than the default retention.
    var description = new NewTopic(topic, PARTITIONS, (short) 1).configs(Map.of("retention.ms", "-1"));
    admin.createTopics(List.of(description)).all().get();
    // This waits until every partition has its leader.
    endsOf(topic);
  }

  private Map<TopicPartition, Long> endsOf(String topic) throws Exception {
    var wanted = new HashMap<TopicPartition, OffsetSpec>();
    for (int index = 0; index < PARTITIONS; index++) wanted.put(new TopicPartition(topic, index), OffsetSpec.latest());
    var ends = new HashMap<TopicPartition, Long>();
    admin.listOffsets(wanted).all().get().forEach((partition, end) -> ends.put(partition, end.offset()));
    return ends;
  }

  private void load(String hits, String actions, Path folder) throws Exception {
    var failure = new AtomicReference<Exception>();
    Callback noteFailure = (metadata, cause) -> failure.compareAndSet(null, cause);
    Map<String, Object> settings = Map.of("bootstrap.servers", broker, "linger.ms", 100, "batch.size", 65_536);
    try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      for (var source : Map.of(hits, "hit.jsonl", actions, "action.jsonl").entrySet()) {
        create(source.getKey());
        try (var lines = Files.lines(folder.resolve(source.getValue()))) {
          lines.forEach(line -> producer.send(
              new ProducerRecord<>(source.getKey(), Event.parse(line.getBytes(UTF_8)).hitId, line), noteFailure));
        }
      }
      for (int partition = 0; partition < PARTITIONS; partition++) {
        String id = "end-" + partition;
        String hit = "{\"hit_id\":\"" + id + "\",\"hit_time\":" + Event.END_TIME + ",\"hit_payload\":\"\"}";
        producer.send(new ProducerRecord<>(hits, partition, id, hit), noteFailure);
      }
    }
    if (failure.get() != null) throw failure.get();
  }

  /** Writes the committed values as lines. Then deletes the topic, and the changelog that is named after it. */
  private void drain(String topic, Path file) throws Exception {
    // These ends count uncommitted records too, so a transaction that was left open is noticed.
    var ends = endsOf(topic);
    var deadline = Instant.now().plus(LONGEST_DRAIN);
    Map<String, Object> settings = Map.of("bootstrap.servers", broker, "isolation.level", "read_committed");
    try (var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        var lines = new BufferedOutputStream(Files.newOutputStream(file))) {
      consumer.assign(ends.keySet());
      consumer.seekToBeginning(ends.keySet());
      while (ends.entrySet().stream().anyMatch(end -> consumer.position(end.getKey()) < end.getValue())) {
        if (Instant.now().isAfter(deadline)) throw new IllegalStateException(topic + " could not be read to its end");
        for (var record : consumer.poll(Duration.ofMillis(200))) {
          lines.write(record.value());
          lines.write('\n');
        }
      }
    }
    admin.deleteTopics(admin.listTopics().names().get().stream().filter(name -> name.startsWith(topic)).toList())
        .all().get();
  }
}
