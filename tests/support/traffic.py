"""A small capture with every kind of sampled traffic, packed from the vendor's structures."""

import struct

from tests.support.raw_capture import START_NS, RawCapture

MB = 2**20
TIMES_US = (10_000, 30_000, 50_000, 70_000, 90_000)
LLC_EVENTS = {
    "read": (0x00, 0x01, 0x02, 0x13, 0x22, 0x36, 0x20, 0x34),
    "write": (0x00, 0x01, 0x03, 0x14, 0x23, 0x37, 0x21, 0x35),
}


def file_of(kind):
    return f"device_0/data/{kind}.data.0.slice_0"


def sampled_traffic(chip=5, version="1.0", llc="read"):
    """Every 20 ms, stack n of the HBM reads n + 1 MB and writes twice that."""
    capture = RawCapture(chip, qosEvents="OTHERS,SDMA", llc_profiling=llc)
    capture.info["version"] = version
    capture.operator(100, "Add", task=1)

    def add(kind, form, *fields):
        capture.files[file_of(kind)] += struct.pack(f"<{form}", *fields)

    def count(kind, time_us, amount, event, unit):
        wall_ns = START_NS + 1000 * time_us
        if version == "1.0":
            add(kind, "QQII", time_us, amount, event, unit)
        elif kind == "hbm":
            add(kind, "IIIIQQ", 0, 0, event, unit, amount, wall_ns)
        else:
            add(kind, "IIIIQ", 0, amount, event, unit, wall_ns)

    for time_us in TIMES_US:
        for unit in (0, 1):
            for event in (0, 1):
                count("hbm", time_us, (unit + 1) * (event + 1) * MB // 32, event, unit)
                add("ddr", "5I", time_us, (event + 1) * MB // 16, event, unit, 0xFFFF_FFFF)
                add("ddr", "5I", time_us, 999, event, unit, 3)
            head = 0x6BD3, 0, 1000 * time_us, 0, unit
            levels = (1 + unit, 20 - unit, 3, 4 * unit)
            add("stars_soc_profile", "HHIQHH3I4Q", 26, *head, 0, 0, 0, *levels)
            sizes = (MB * (channel + 8 * unit) for channel in range(8))
            add("stars_soc_profile", "HHIQHH11I", 25, *head, 0, 0, 0, *sizes)
        for event, amount in zip(LLC_EVENTS[llc], (256, 512, 1, 2, 3, 4, 10, 30), strict=True):
            count("llc", time_us, amount, event, 0)
        add("qos", "2I2Q10I", 0, 0, 0, 1000 * time_us, *range(7, 17))
        add("stars_soc_profile", "HHIQ16xH30x", 28, 0x6BD3, 0, 1000 * time_us, 200 << 3 | 5)
    return capture
