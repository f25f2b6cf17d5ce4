SELECT b.auction, bidder, price, channel, url, b.`dateTime` AS bid_dateTime, b.extra AS bid_extra,
  itemName, description, initialBid, reserve, expires, seller, category,
  a.`dateTime` AS auction_dateTime, a.extra AS auction_extra
FROM bid b JOIN (SELECT * FROM auction WHERE category = 10) a ON a.id = b.auction
