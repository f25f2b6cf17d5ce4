package bench;

import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;

public final class Bid {
  public long auction;
  public long bidder;
  public long price;
  public long time;
  /** From the side table. */
  public String value;

  static Bid parse(JsonParser json) throws IOException {
    Bid bid = new Bid();
    for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
      json.nextToken();
      switch (name) {
        case "auction" -> bid.auction = json.getLongValue();
        case "bidder" -> bid.bidder = json.getLongValue();
        case "price" -> bid.price = json.getLongValue();
        case "date_time" -> bid.time = json.getLongValue();
        default -> json.skipChildren();
      }
    }
    return bid;
  }
}
