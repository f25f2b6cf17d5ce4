SELECT bidder, COUNT(*) AS bid_count,
  CAST(window_start AS TIMESTAMP_LTZ(3)) AS starttime, CAST(window_end AS TIMESTAMP_LTZ(3)) AS endtime
FROM SESSION(TABLE bid PARTITION BY bidder, DESCRIPTOR(`dateTime`), INTERVAL '10' SECOND)
GROUP BY window_start, window_end, bidder
