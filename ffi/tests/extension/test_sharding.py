"""A table sharded over two servers by postgres_fdw, whose scans the shards batch."""

from extension import AGGREGATE, LOG_PLANS, SCAN, ExtensionTest, explain, nodes, start_cluster

COLUMNS = "(region int, id int, amount numeric(10, 2), note text)"


class Sharding(ExtensionTest):
    SETUP = (
        "CREATE EXTENSION postgres_fdw",
        f"CREATE TABLE whole {COLUMNS}",
        "INSERT INTO whole SELECT g % 3, g, g / 4.0, 'n' || g FROM generate_series(1, 6000) g",
        f"CREATE TABLE sales {COLUMNS} PARTITION BY LIST (region)",
        "CREATE TABLE sales2 PARTITION OF sales FOR VALUES IN (2)",
    )

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.shards = []
        for number in range(2):
            shard = start_cluster(LOG_PLANS)
            cls.addClassCleanup(shard.close)
            cls.shards.append(shard)
            shard.run(f"CREATE TABLE sales{number} {COLUMNS}")
            cls.cluster.run(
                f"""CREATE SERVER shard{number} FOREIGN DATA WRAPPER postgres_fdw
                    OPTIONS (host '{shard.folder}', port '5432', dbname 'postgres', batch_size '1000')""",
                f"CREATE USER MAPPING FOR postgres SERVER shard{number} OPTIONS (user 'postgres')",
                f"CREATE FOREIGN TABLE sales{number} PARTITION OF sales FOR VALUES IN ({number}) SERVER shard{number}",
                database=cls.database,
            )
        cls.cluster.run("INSERT INTO sales TABLE whole", "ANALYZE sales, sales0, sales1", database=cls.database)

    def assert_shards_run(self, kind, query):
        """The answer is that of the server's own scan over the unsharded table."""
        starts = [len(shard.log()) for shard in self.shards]
        sharded = self.sql(query.format("sales"))
        for shard, start in zip(self.shards, starts, strict=True):
            self.assertIn(f"Custom Scan ({kind})", shard.log()[start:])
        self.assertEqual(sharded, self.same(query.format("whole")))

    def test_shards_filter(self):
        self.assert_shards_run(SCAN, "SELECT * FROM {} WHERE amount BETWEEN 100 AND 400 AND id <> 999 ORDER BY id")

    def test_shards_aggregate(self):
        per_shard = "SELECT count(*), sum(amount) FROM {table} WHERE id > 70 AND region = {region}"
        starts = [len(shard.log()) for shard in self.shards]
        for region, (shard, start) in enumerate(zip(self.shards, starts, strict=True)):
            sharded = self.sql(per_shard.format(table=f"sales{region}", region=region))
            self.assertIn(f"Custom Scan ({AGGREGATE})", shard.log()[start:])
            self.assertEqual(sharded, self.same(per_shard.format(table="whole", region=region)))

    def test_shards_group_by_the_partition_key(self):
        self.sql("SET enable_partitionwise_aggregate = on")
        self.assert_shards_run(
            AGGREGATE, "SELECT region, sum(amount) FROM {} WHERE id > 70 GROUP BY region ORDER BY region"
        )

    def test_local_and_foreign_partitions_in_one_aggregate(self):
        query = "SELECT count(*), avg(amount), max(id) FROM {} WHERE id > 70"
        self.assert_shards_run(SCAN, query)
        self.assertTrue(nodes(explain(self.session, query.format("sales")), AGGREGATE))
        self.sql("BEGIN", *(f"ALTER SERVER shard{number} OPTIONS (ADD async_capable 'on')" for number in range(2)))
        self.assert_shards_run(SCAN, query)
