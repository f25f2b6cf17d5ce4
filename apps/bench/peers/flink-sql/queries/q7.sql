WITH windowed AS (
  SELECT * FROM TUMBLE(TABLE bid, DESCRIPTOR(`dateTime`), INTERVAL '10' SECOND)
), best AS (
  SELECT window_start, window_end, MAX(price) AS highest FROM windowed GROUP BY window_start, window_end
)
SELECT auction, price, bidder, `dateTime`, extra
FROM windowed w JOIN best b ON w.window_start = b.window_start AND w.window_end = b.window_end AND price = highest
