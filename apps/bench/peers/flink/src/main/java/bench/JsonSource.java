package bench;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.UUID;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.file.src.FileSource;
import org.apache.flink.connector.file.src.FileSourceSplit;
import org.apache.flink.connector.file.src.enumerate.NonSplittingRecursiveEnumerator;
import org.apache.flink.connector.file.src.reader.StreamFormat;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;

/** Reads JSON Lines straight from bytes, with no string made for a line. */
final class JsonSource<T> implements StreamFormat<T> {
  /** Reads the fields of an object that has just been opened. */
  interface Parser<T> extends Serializable {
    T parse(JsonParser json) throws IOException;
  }

  private static final JsonFactory JSON = new JsonFactory();

  private final Class<T> type;
  private final Parser<T> parser;

  private JsonSource(Class<T> type, Parser<T> parser) {
    this.type = type;
    this.parser = parser;
  }

  /** Flink does not split a local file by itself, which would leave all the parsing to one thread. */
  static <T> FileSource<T> of(String file, int splits, Class<T> type, Parser<T> parser) {
    return FileSource.forRecordStreamFormat(new JsonSource<>(type, parser), new Path(file))
        .setFileEnumerator(() -> new EvenSplits(splits))
        .build();
  }

  @Override
  public Reader<T> createReader(Configuration config, FSDataInputStream stream, long length, long splitEnd)
      throws IOException {
    // A split has the lines that begin after its first byte, up to and with the one that begins at its end.
    if (stream.getPos() > 0) skipLine(stream);
    long lastStart = splitEnd - stream.getPos();
    JsonParser json = JSON.createParser(stream);
    return new Reader<>() {
      private long nextStart = 0;

      @Override
      public T read() throws IOException {
        if (nextStart > lastStart || json.nextToken() == null) return null;
        T row = parser.parse(json);
        if (splitEnd < length) nextStart = json.currentLocation().getByteOffset() + 1;
        return row;
      }

      @Override
      public void close() throws IOException {
        json.close();
      }
    };
  }

  /** The reader gives no offsets, so Flink restores it by skipping the rows already read. */
  @Override
  public Reader<T> restoreReader(Configuration config, FSDataInputStream stream, long offset, long length, long end)
      throws IOException {
    return createReader(config, stream, length, end);
  }

  @Override
  public boolean isSplittable() {
    return true;
  }

  @Override
  public TypeInformation<T> getProducedType() {
    return TypeInformation.of(type);
  }

  private static void skipLine(FSDataInputStream stream) throws IOException {
    int next = stream.read();
    while (next != '\n' && next != -1) next = stream.read();
  }

  private static final class EvenSplits extends NonSplittingRecursiveEnumerator {
    private final int count;

    EvenSplits(int count) {
      this.count = count;
    }

    @Override
    protected void convertToSourceSplits(FileStatus file, FileSystem system, List<FileSourceSplit> splits) {
      long size = file.getLen();
      for (int index = 0; index < count; index++) {
        long start = size * index / count;
        long length = size * (index + 1) / count - start;
        String id = UUID.randomUUID().toString();
        splits.add(new FileSourceSplit(id, file.getPath(), start, length, file.getModificationTime(), size));
      }
    }
  }
}
