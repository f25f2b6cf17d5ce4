package bench;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Usage: Main WORKLOAD INPUT_FOLDER OUTPUT_FOLDER [FLINK_OPTION=VALUE]... */
public final class Main {
  public static void main(String[] args) throws Exception {
    Map<String, String> options = new HashMap<>();
    for (int index = 3; index < args.length; index++) {
      String[] option = args[index].split("=", 2);
      options.put(option[0], option[1]);
    }
    var env = StreamExecutionEnvironment.createLocalEnvironment(Configuration.fromMap(options));
    Path input = Path.of(args[1]);
    switch (args[0]) {
      case "click-join" -> ClickJoin.build(env, input, args[2]);
      case "counter" -> Counter.build(env, input, args[2]);
      case "sessions" -> Sessions.build(env, input, args[2]);
      case "enrich" -> Enrich.build(env, input, args[2]);
      default -> throw new IllegalArgumentException("There is no workload " + args[0]);
    }
    env.execute(args[0]);
    // Everything is committed, so the cluster's slow shutdown is not counted.
    Runtime.getRuntime().halt(0);
  }
}
