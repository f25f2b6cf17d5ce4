package bench;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.FunctionHint;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.functions.FunctionContext;
import org.apache.flink.table.functions.TableFunction;

/** Gives a key's value in the side table, if it has one. Each task holds the whole table, as a full lookup cache does. */
@FunctionHint(output = @DataTypeHint(value = "STRING", bridgedTo = StringData.class))
public final class SideInput extends TableFunction<StringData> {
  private final File file;
  private transient Map<Long, StringData> values;

  SideInput(File file) {
    this.file = file;
  }

  @Override
  public void open(FunctionContext context) throws IOException {
    values = new HashMap<>();
    var mapper = new ObjectMapper();
    for (String line : Files.readAllLines(file.toPath())) {
      var row = mapper.readTree(line);
      values.put(row.get("key").asLong(), StringData.fromString(row.get("value").asText()));
    }
  }

  public void eval(Long key) {
    StringData value = values.get(key);
    if (value != null) collect(value);
  }
}
