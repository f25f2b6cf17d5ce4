WITH newcomers AS (
  SELECT DISTINCT window_start, window_end, id, name FROM TUMBLE(TABLE person, DESCRIPTOR(`dateTime`), INTERVAL '10' SECOND)
), sellers AS (
  SELECT DISTINCT window_start, window_end, seller FROM TUMBLE(TABLE auction, DESCRIPTOR(`dateTime`), INTERVAL '10' SECOND)
)
SELECT id, name, CAST(n.window_start AS TIMESTAMP_LTZ(3)) AS starttime
FROM newcomers n JOIN sellers s ON n.window_start = s.window_start AND n.window_end = s.window_end AND id = seller
