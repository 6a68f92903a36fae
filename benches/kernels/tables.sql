-- Tables that only the kernels' races use. In both, eight columns stand between a text column and a counter.
SELECT setseed(0.5);

CREATE TABLE orders AS
SELECT left(md5(g::text), 4 + (random() * 27)::int) AS note,
       g::int8 AS id, g % 5000 AS customer, g % 300 AS product, (g % 7)::int2 AS status, g % 40 AS depot,
       date '2025-01-01' + g % 365 AS due, timestamptz '2025-01-01 00:00+00' + g * interval '1 s' AS placed,
       (random() * 500)::float8 AS weight, 0 AS version
FROM generate_series(1, 10000) g;

-- Some of the eight are NULL at times, and some are passed by reference.
CREATE TABLE mixed_orders AS
SELECT note, id, md5(customer::text)::uuid AS customer, 'sku-' || product AS product, status,
       CASE WHEN random() < 0.8 THEN depot END AS depot, CASE WHEN random() < 0.7 THEN due END AS due, placed,
       weight::numeric(8, 2), version
FROM orders;
