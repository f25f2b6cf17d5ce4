package bench;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;
import java.io.UncheckedIOException;

/** A hit has a payload, and an action has none. Times are in seconds. */
final class Event {
  static final JsonFactory JSON = new JsonFactory();

  /** Later than all the traffic. Each partition of hits ends with a hit at this time, which is never shown. */
  static final long END_TIME = 1_750_000_000;

  String hitId;
  long hitTime;
  long time;
  boolean isClick;
  String payload;

  static Event parse(byte[] bytes) {
    Event event = new Event();
    try (JsonParser json = JSON.createParser(bytes)) {
      json.nextToken();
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
    } catch (IOException cause) {
      throw new UncheckedIOException(cause);
    }
    if (event.payload != null) event.time = event.hitTime;
    return event;
  }
}
