-- TPC-H's tables. Load with: psql -X -v generator=PATH -v scale=1 -f tables.sql
\setenv GENERATOR :generator
\setenv SCALE :scale
BEGIN;
CREATE TABLE region (r_regionkey int, r_name char(25), r_comment varchar(152));
CREATE TABLE nation (n_nationkey int, n_name char(25), n_regionkey int, n_comment varchar(152));
CREATE TABLE part (p_partkey int, p_name varchar(55), p_mfgr char(25), p_brand char(10), p_type varchar(25), p_size int,
                   p_container char(10), p_retailprice numeric(15, 2), p_comment varchar(23));
CREATE TABLE supplier (s_suppkey int, s_name char(25), s_address varchar(40), s_nationkey int, s_phone char(15),
                       s_acctbal numeric(15, 2), s_comment varchar(101));
CREATE TABLE partsupp (ps_partkey int, ps_suppkey int, ps_availqty int, ps_supplycost numeric(15, 2), ps_comment varchar(199));
CREATE TABLE customer (c_custkey int, c_name varchar(25), c_address varchar(40), c_nationkey int, c_phone char(15),
                       c_acctbal numeric(15, 2), c_mktsegment char(10), c_comment varchar(117));
CREATE TABLE orders (o_orderkey int, o_custkey int, o_orderstatus char(1), o_totalprice numeric(15, 2), o_orderdate date,
                     o_orderpriority char(15), o_clerk char(15), o_shippriority int, o_comment varchar(79));
CREATE TABLE lineitem (l_orderkey int, l_partkey int, l_suppkey int, l_linenumber int, l_quantity numeric(15, 2),
                       l_extendedprice numeric(15, 2), l_discount numeric(15, 2), l_tax numeric(15, 2),
                       l_returnflag char(1), l_linestatus char(1), l_shipdate date, l_commitdate date, l_receiptdate date,
                       l_shipinstruct char(25), l_shipmode char(10), l_comment varchar(44));

\copy region FROM PROGRAM '"$GENERATOR" table region "$SCALE"' (DELIMITER '|', FREEZE)
\copy nation FROM PROGRAM '"$GENERATOR" table nation "$SCALE"' (DELIMITER '|', FREEZE)
\copy part FROM PROGRAM '"$GENERATOR" table part "$SCALE"' (DELIMITER '|', FREEZE)
\copy supplier FROM PROGRAM '"$GENERATOR" table supplier "$SCALE"' (DELIMITER '|', FREEZE)
\copy partsupp FROM PROGRAM '"$GENERATOR" table partsupp "$SCALE"' (DELIMITER '|', FREEZE)
\copy customer FROM PROGRAM '"$GENERATOR" table customer "$SCALE"' (DELIMITER '|', FREEZE)
\copy orders FROM PROGRAM '"$GENERATOR" table orders "$SCALE"' (DELIMITER '|', FREEZE)
\copy lineitem FROM PROGRAM '"$GENERATOR" table lineitem "$SCALE"' (DELIMITER '|', FREEZE)
COMMIT;

SET maintenance_work_mem = '1GB';
ALTER TABLE region ADD PRIMARY KEY (r_regionkey);
ALTER TABLE nation ADD PRIMARY KEY (n_nationkey);
ALTER TABLE part ADD PRIMARY KEY (p_partkey);
ALTER TABLE supplier ADD PRIMARY KEY (s_suppkey);
ALTER TABLE partsupp ADD PRIMARY KEY (ps_partkey, ps_suppkey);
ALTER TABLE customer ADD PRIMARY KEY (c_custkey);
ALTER TABLE orders ADD PRIMARY KEY (o_orderkey);
ALTER TABLE lineitem ADD PRIMARY KEY (l_orderkey, l_linenumber);
CREATE INDEX ON lineitem (l_partkey, l_suppkey);
CREATE INDEX ON orders (o_custkey);
VACUUM (FREEZE, ANALYZE) region, nation, part, supplier, partsupp, customer, orders, lineitem;
