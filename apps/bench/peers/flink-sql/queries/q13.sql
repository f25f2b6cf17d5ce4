-- The file connector has no lookup join, and a regular join would keep every bid, so a function holds the side table.
SELECT auction, bidder, price, `dateTime`, side.`value`
FROM bid, LATERAL TABLE(side_input(MOD(auction, 10000))) AS side(`value`)
