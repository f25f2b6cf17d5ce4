-- A window's top N cannot keep ties, so the counts are joined with their maximum.
WITH counts AS (
  SELECT window_start, window_end, auction, COUNT(*) AS num
  FROM HOP(TABLE bid, DESCRIPTOR(`dateTime`), INTERVAL '2' SECOND, INTERVAL '10' SECOND)
  GROUP BY window_start, window_end, auction
), most AS (
  SELECT window_start, window_end, MAX(num) AS highest FROM counts GROUP BY window_start, window_end
)
SELECT auction, num
FROM counts c JOIN most m ON c.window_start = m.window_start AND c.window_end = m.window_end AND num = highest
