// SPDX-License-Identifier: GPL-2.0
#include <linux/bits.h>
#include <linux/loop.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/swap.h>

#include "await.h"
#include "file.h"
#include "swap.h"

/* A link to the device, by which the case's parent finds it. */
#define DEVICE_LINK	"/tmp/kvm_wfx_selftest.swap"
#define NR_PAGES	1024
#define PAGEMAP_SWAPPED	BIT_ULL(62)
#define PAGEMAP_FRAME	GENMASK_ULL(54, 0)

static int make_swap_area(void)
{
	const u32 header[] = { 1, NR_PAGES - 1 };
	int fd = memfd_create("swap", MFD_CLOEXEC);

	TEST_ASSERT(fd >= 0 && !fallocate(fd, 0, 0, NR_PAGES * getpagesize()) &&
		    pwrite(fd, header, sizeof(header), 1024) > 0 &&
		    pwrite(fd, "SWAPSPACE2", 10, getpagesize() - 10) > 0,
		    "Cannot make a swap area");
	return fd;
}

static bool start_swap(void)
{
	struct loop_config config = { .fd = make_swap_area(), .info.lo_flags = LO_FLAGS_AUTOCLEAR };
	int control = open("/dev/loop-control", O_RDWR | O_CLOEXEC), loop;
	const char *device;

	if (control < 0 || access("/proc/swaps", F_OK))
		return false;

	device = wfx_format("/dev/loop%d", ioctl(control, LOOP_CTL_GET_FREE));
	loop = open(device, O_RDWR | O_CLOEXEC);
	TEST_ASSERT(loop >= 0 && !ioctl(loop, LOOP_CONFIGURE, &config) &&
		    !symlink(device, DEVICE_LINK) && !swapon(device, 0),
		    "Cannot swap to %s", device);
	return true;
}

static u64 page_map(void *page)
{
	int fd = open("/proc/self/pagemap", O_RDONLY);
	u64 entry;

	TEST_ASSERT(pread(fd, &entry, sizeof(entry), (u64)page / getpagesize() * sizeof(entry)) > 0,
		    "Cannot read the page map");
	close(fd);
	return entry;
}

bool wfx_is_swapped(void *page)
{
	return page_map(page) & PAGEMAP_SWAPPED;
}

u64 wfx_page_frame(void *page)
{
	return page_map(page) & PAGEMAP_FRAME;
}

bool wfx_swap_out(void *page)
{
	if (!start_swap())
		return false;

	WFX_AWAIT(!madvise(page, getpagesize(), MADV_PAGEOUT) && wfx_is_swapped(page));
	return true;
}

void wfx_swap_cleanup(void)
{
	struct stat link;

	if (lstat(DEVICE_LINK, &link) || link.st_uid)
		return;

	swapoff(DEVICE_LINK);
	unlink(DEVICE_LINK);
}
