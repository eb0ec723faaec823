// SPDX-License-Identifier: GPL-2.0

import java.io.RandomAccessFile;
import java.lang.management.ManagementFactory;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;

/** A load that makes garbage beside a set of live lists, and counts the collections. */
class Garbage {
	record Node(Node next, long[] data) {}

	static final Node[] live = new Node[256];

	public static void main(String[] args) throws Exception {
		var collectors = ManagementFactory.getGarbageCollectorMXBeans();
		// The first slot of struct meter
		var meter = new RandomAccessFile(System.getenv("BENCH_METER"), "rw").getChannel()
			.map(FileChannel.MapMode.READ_WRITE, 0, 8).order(ByteOrder.nativeOrder());

		for (int turn = 0;; turn = (turn + 1) % live.length) {
			Node list = null;
			long count = 0;

			for (int i = 0; i < 16; i++)
				list = new Node(list, new long[16]);
			live[turn] = list;

			if (turn > 0)
				continue;
			for (var collector : collectors)
				count += collector.getCollectionCount();
			meter.putLong(0, count);
		}
	}
}
