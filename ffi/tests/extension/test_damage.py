"""A damaged page is an error that names its place, and the session lives on."""

import struct

from extension import ExtensionTest, start_cluster
from harness.servers import find

PAGE_SIZE = 8192
BLOCK, LINE = 2, 5
POINTER = 24 + 4 * (LINE - 1)


def tuple_start(page):
    return struct.unpack_from("<I", page, POINTER)[0] & 0x7FFF


def set_pointer(page, start, length):
    struct.pack_into("<I", page, POINTER, start | 1 << 15 | length << 17)


# A tuple here has 24 bytes of header, then id, then the text. The server checks none of this on reading.
DAMAGE = {
    "tuple_past_the_page": lambda page: set_pointer(page, PAGE_SIZE - 8, 100),
    "tuple_shorter_than_a_header": lambda page: set_pointer(page, tuple_start(page), 8),
    "data_offset_past_the_tuple": lambda page: struct.pack_into("B", page, tuple_start(page) + 22, 248),
    "text_past_the_tuple": lambda page: struct.pack_into("<I", page, tuple_start(page) + 28, 100000 << 2),
}


class Damage(ExtensionTest):
    SETUP = (
        *(
            f"CREATE TABLE {table} AS SELECT g AS id, 'text ' || g AS s, g AS last FROM generate_series(1, 1000) g"
            for table in (*DAMAGE, "zeroed")
        ),
        "VACUUM (FREEZE, ANALYZE)",
    )

    @classmethod
    def choose_cluster(cls):
        # A checksum would catch the damage before the scan does.
        cluster = start_cluster(initdb=("--locale=C", *(["--no-data-checksums"] if find().version >= 18 else [])))
        cls.addClassCleanup(cluster.close)
        return cluster

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        changes = {**DAMAGE, "zeroed": lambda page: struct.pack_into(f"{PAGE_SIZE}x", page, 0)}
        paths = {
            name: cls.cluster.run(f"SELECT pg_relation_filepath('{name}')", database=cls.database) for name in changes
        }
        cls.cluster.stop()
        for table, change in changes.items():
            with (cls.cluster.data / paths[table]).open("r+b") as file:
                file.seek(BLOCK * PAGE_SIZE)
                page = bytearray(file.read(PAGE_SIZE))
                change(page)
                file.seek(BLOCK * PAGE_SIZE)
                file.write(page)
        cls.cluster.start()

    def test_error_names_relation_block_and_line(self):
        for table in DAMAGE:
            for query in (
                "SELECT sum(last) FROM {}",
                "SELECT id FROM {} WHERE last < 0",
                "SELECT id FROM {} WHERE last % 2 = 3",
                "SELECT max(s) FROM {}",
                "SELECT * FROM {} ORDER BY id",
                "SELECT count(t) FROM {} t",
            ):
                with self.subTest(query.format(table)):
                    self.assertRegex(
                        self.session.attempt(query.format(table)),
                        f'^ERROR XX001 damaged page in relation "{table}", block {BLOCK}, line {LINE}: .',
                    )
            self.assertEqual(self.same(f"SELECT last FROM {table} LIMIT 1"), "1")

    def test_a_page_of_zeros_is_empty(self):
        self.assertIn(int(self.same("SELECT count(*) FROM zeroed")), range(700, 900))
