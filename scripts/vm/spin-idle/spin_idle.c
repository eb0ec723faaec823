// SPDX-License-Identifier: GPL-2.0
/*
 * For the rig only: while /dev/spin-idle is open, idle CPUs spin as they do
 * with idle=nop.  In counted mode all CPUs share one clock, so a halted CPU
 * would make the others faster.
 *
 * The kernel does not export the variable for that, so the rig looks it up in
 * System.map.
 */
#include <linux/cleanup.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/smp.h>

static unsigned long address;
module_param(address, ulong, 0);
MODULE_PARM_DESC(address, "Address of the kernel's variable");

static int value;
module_param(value, int, 0);
MODULE_PARM_DESC(value, "The value of it that makes idle CPUs spin");

static DEFINE_MUTEX(holders_lock);
static unsigned int holders;
static int usual_idle;

static void set_idle(int how)
{
	WRITE_ONCE(*(int *)address, how);
	kick_all_cpus_sync();
}

static int spin_idle_open(struct inode *inode, struct file *file)
{
	guard(mutex)(&holders_lock);
	if (!holders++)
		set_idle(value);
	return 0;
}

static int spin_idle_release(struct inode *inode, struct file *file)
{
	guard(mutex)(&holders_lock);
	if (!--holders)
		set_idle(usual_idle);
	return 0;
}

static const struct file_operations spin_idle_fops = {
	.owner = THIS_MODULE,
	.open = spin_idle_open,
	.release = spin_idle_release,
};

static struct miscdevice spin_idle_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "spin-idle",
	.fops = &spin_idle_fops,
};

static int __init spin_idle_init(void)
{
	if (!address)
		return -EINVAL;
	usual_idle = *(int *)address;
	return misc_register(&spin_idle_device);
}
module_init(spin_idle_init);

MODULE_DESCRIPTION("Makes idle CPUs spin while a device is held open");
MODULE_LICENSE("GPL");
