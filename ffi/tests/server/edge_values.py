"""Values of every type that can be exported, as the text that a server reads."""

import itertools
import math
import random
import struct

STRINGS = ["", "a", " a ", "NULL", "nuLL", "\\N", "\\.", 'q"q', "{b}", "a,b", "\b\t\n\v\f\r\x01\x7f", "grüße €", "\v"]
FLOATS = ["NaN", "Infinity", "-Infinity", "0", "-0", "0.1", "1e-4", "9.9999e-5", "999999", "1e6", "1e15", "-1e23"]
MOMENTS = ["infinity", "-infinity", "2000-01-01", "1999-12-31 23:59:59.999999", "1969-12-31 23:59:59.5"]
MOMENTS += ["0001-12-31 10:00:00.12 BC", "4714-11-24 BC", "10000-02-29 00:00:00.000001", "294276-12-31 23:59:59.999999"]
NUMERICS = ["NaN", "Infinity", "-Infinity", "0", "0.000", "1.0", "-12345.678", "1e20", "5e-70", "10000.0001", "1e300"]
NUMERICS += ["0.1", "0.00001", "-9999", "100000000.50", "9" * 80 + "." + "9" * 70]
DOCUMENTS = ["null", "true", "1.50", "-1e3", '""', "[]", "{}", '[[], {}, [[false]], {"": {"a": []}}]', '["x"]']
DOCUMENTS += [r'"\"\\\/\b\f\n\r\t\u0001\u000b\u001f\u007f é"', '{"bb": 1, "a":\n[1e-30, "s", 2], "c\\n": {"d": null}}']
# Every 32nd entry of a jsonb holds an offset in place of a length.
DOCUMENTS += [str([[n, "x" * (n % 5)][n % 2] for n in range(70)]).replace("'", '"')]
DOCUMENTS += [str({f"k{n}": [n, [n], "v"][n % 3] for n in range(40)}).replace("'", '"')]
PARTS = [[f"{n} mons" for n in (0, 1, -1, 12, -12, 14, -26)], ["0 days", "1 day", "-1 day", "30 days"]]
PARTS += [["+0 s", "+0.5 s", "-0.000001 s", "+100:02:03", "-1:00"]]
INTERVALS = [" ".join(parts) for parts in itertools.product(*PARTS)]
INTERVALS += ["2147483647 mons -2147483648 days 9223372036854775807 us", "-2147483648 mons -9223372036854775807 us"]
# Every pattern of zero groups, and those that are spelled with an IPv4 address.
IPV6 = [":".join(groups) for groups in itertools.product(["0", "a0"], repeat=8)]
IPV6 += ["::1", "::2", "::ffff:1.2.3.4", "::ffff:0:0", "::fffe:102:304", "::1:0", "1:20:300:4000:abcd:ffff:f:0"]
NETWORKS = ["0.0.0.0/0", "10.0.0.0/8", "192.168.100.128/25", "255.255.255.255", "::/0", "2001:db8::/32", *IPV6]

EDGES = {
    "bool": ["t", "f"],
    '"char"': ["", "a", "\\", "\t", '"', "\\200", "\\377"],
    "int2": ["-32768", "0", "32767"],
    "int4": ["-2147483648", "-1", "2147483647"],
    "int8": ["-9223372036854775808", "10", "9223372036854775807"],
    "oid": ["0", "2147483648", "4294967295"],
    "float4": [*FLOATS, "1e-45", "3.4028235e38"],
    "float8": [*FLOATS, "999999999999999.9", "5e-324", "1.7976931348623157e308"],
    "numeric": NUMERICS,
    "numeric(12,3)": ["NaN", "0", "-0.001", "999999999.999", "20000"],
    "numeric(38,0)": ["9" * 38, "-" + "9" * 38, "1e37"],
    "numeric(38,36)": ["-" + "99." + "9" * 36, "1e-36"],
    "numeric(38,38)": ["0." + "9" * 38],
    "numeric(5,-2)": ["1234567"],
    "text": [*STRINGS, "compressed\t" * 300],
    "varchar(20)": STRINGS,
    "char(12)": STRINGS,
    "name": [*STRINGS, "n" * 63],
    "bytea": ["", "\\x00", "\\x" + bytes(range(256)).hex()],
    "uuid": ["0" * 32, "01234567-89ab-cdef-fedc-ba9876543210"],
    "date": ["infinity", "-infinity", "1970-01-01", "2100-03-01", "4714-11-24 BC", "0001-02-29 BC", "5874897-12-31"],
    "time": ["00:00", "24:00", "23:59:59.999999", "01:02:03.04"],
    "timetz": ["00:00+00", "24:00-15:59:59", "12:00:00.5+05:30", "01:00-08", "01:00+00:00:01"],
    "timestamp": MOMENTS,
    "timestamptz": [*MOMENTS, "2024-03-01 01:00+05:30"],
    "interval": INTERVALS,
    "inet": [*NETWORKS, "10.1.2.3/8", "::ffff:1.2.3.4/100"],
    "cidr": NETWORKS,
    "json": DOCUMENTS,
    "jsonb": DOCUMENTS,
}


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def hard_floats(generator: random.Random, mantissa_bits: int, count: int) -> list[float]:
    """Floats beside a midpoint that is a short decimal, and floats that are midway between two short decimals."""
    floats = []
    for _ in range(count):
        fives = 5 ** generator.randint(1, int((mantissa_bits + 1) / math.log2(5)))
        odd = generator.randrange(2**mantissa_bits // fives, 2 ** (mantissa_bits + 1) // fives + 1) | 1
        scale = 2.0 ** generator.randrange(mantissa_bits * 3 // 2)
        floats += [(odd * fives - 1) * scale, (odd * fives + 1) * scale]
        floats.append(generator.getrandbits(generator.randint(1, mantissa_bits)) / 2 ** generator.randrange(30))
    return floats


def random_floats(generator: random.Random, code: str, count: int) -> list[float]:
    """Of any bits. `code` is "f" or "d"."""
    return list(struct.unpack(f"{count}{code}", generator.randbytes(count * struct.calcsize(code))))
