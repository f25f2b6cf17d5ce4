package bench;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import java.io.Serializable;
import org.apache.flink.api.common.serialization.BulkWriter;
import org.apache.flink.connector.file.sink.FileSink;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.core.fs.Path;
import org.apache.flink.streaming.api.functions.sink.filesystem.bucketassigners.BasePathBucketAssigner;

/** Writes JSON Lines into files that each checkpoint commits. */
final class JsonSink<T> implements BulkWriter.Factory<T> {
  interface Fields<T> extends Serializable {
    void write(T row, JsonGenerator json) throws IOException;
  }

  private static final JsonFactory JSON = new JsonFactoryBuilder().rootValueSeparator((String) null).build();

  private final Fields<T> fields;

  private JsonSink(Fields<T> fields) {
    this.fields = fields;
  }

  static <T> FileSink<T> of(String folder, Fields<T> fields) {
    return FileSink.forBulkFormat(new Path(folder), new JsonSink<>(fields))
        .withBucketAssigner(new BasePathBucketAssigner<>())
        .build();
  }

  @Override
  public BulkWriter<T> create(FSDataOutputStream stream) throws IOException {
    JsonGenerator json = JSON.createGenerator(stream);
    return new BulkWriter<>() {
      @Override
      public void addElement(T row) throws IOException {
        json.writeStartObject();
        fields.write(row, json);
        json.writeEndObject();
        json.writeRaw('\n');
      }

      @Override
      public void flush() throws IOException {
        json.flush();
      }

      @Override
      public void finish() throws IOException {
        json.flush();
      }
    };
  }
}
