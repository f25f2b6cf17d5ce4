WITH locals AS (SELECT * FROM person WHERE state IN ('CA', 'ID', 'OR'))
SELECT name, city, state, auction.id
FROM locals JOIN auction ON seller = locals.id
WHERE category = 10
