"""Reading a value that a real server stored out of line, in the way that the header describes."""

import ctypes
import os
import unittest

from harness.cluster import Cluster

METHODS = {"pglz": 1, "lz4": 2}


class Toast(unittest.TestCase):
    def test_joined_chunks_decompress_after_their_first_four_bytes(self):
        library = ctypes.CDLL(os.environ["HEAPSCAN_BUILD"] + "/libheapscan.so")
        with Cluster() as cluster, cluster.session() as session:
            offered = session.run("SELECT unnest(enumvals) FROM pg_settings WHERE name = 'default_toast_compression'")
            for method in offered.split():
                value = "(SELECT string_agg(repeat(md5(g::text), 4), '') FROM generate_series(1, 500) g)"
                session.run(f"SET default_toast_compression = {method}", f"CREATE TABLE {method} AS SELECT {value} v")
                toast = session.run(f"SELECT reltoastrelid::regclass FROM pg_class WHERE relname = '{method}'")
                chunks = session.run(f"SELECT encode(chunk_data, 'hex') FROM {toast} ORDER BY chunk_seq").split()
                self.assertGreater(len(chunks), 1)
                stream, expected = bytes.fromhex("".join(chunks))[4:], session.run(f"TABLE {method}").encode()
                contents = ctypes.create_string_buffer(len(expected))
                length, size = ctypes.c_size_t(len(stream)), ctypes.c_size_t(len(expected))
                self.assertEqual(library.heapscan_decompress(METHODS[method], stream, length, contents, size, None), 0)
                self.assertEqual(contents.raw, expected)
