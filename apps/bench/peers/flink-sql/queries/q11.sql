-- Flink merges sessions that only touch, but bids that are 10 s apart belong to two. So the gap is 1 ms shorter.
SELECT bidder, COUNT(*) AS bid_count, CAST(window_start AS TIMESTAMP_LTZ(3)) AS starttime,
  CAST(window_end + INTERVAL '0.001' SECOND AS TIMESTAMP_LTZ(3)) AS endtime
FROM SESSION(TABLE bid PARTITION BY bidder, DESCRIPTOR(`dateTime`), INTERVAL '9.999' SECOND)
GROUP BY window_start, window_end, bidder
