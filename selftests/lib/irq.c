// SPDX-License-Identifier: GPL-2.0
#include <linux/sizes.h>

#include "kvm_util.h"
#include "arch_timer.h"
#include "gic.h"
#include "vgic.h"

#include "guest.h"
#include "irq.h"
#include "skip.h"

#define NR_IRQS			64
#define SGI_INTID		1
#define TIMER_INTID		27
#define SPI_INTID		MIN_SPI
#define ORDINARY_PRIORITY	0xc0U

/* The selftest library drives only a GICv3. */
#define V2_DIST_GPA		GICD_BASE_GPA
#define V2_CPU_GPA		GICR_BASE_GPA
#define V2_DIST(offset)		((void *)V2_DIST_GPA + (offset))
#define V2_CPU(offset)		((void *)V2_CPU_GPA + (offset))
#define V2_GICD_CTLR		V2_DIST(0x000)
#define V2_GICD_ISENABLER0	V2_DIST(0x100)
#define V2_GICD_ISENABLER1	V2_DIST(0x104)
#define V2_GICD_IPRIORITYR6	V2_DIST(0x418)
#define V2_GICD_ITARGETSR8	V2_DIST(0x820)
#define V2_GICD_ICFGR2		V2_DIST(0xc08)
#define V2_GICD_SGIR		V2_DIST(0xf00)
#define V2_GICC_CTLR		V2_CPU(0x00)
#define V2_GICC_PMR		V2_CPU(0x04)
#define V2_GICC_IAR		V2_CPU(0x0c)
#define V2_GICC_EOIR		V2_CPU(0x10)
#define V2_ICFGR_EDGE		2
#define V2_IAR_INTID		0x3ff
#define V2_PMR_ALL		0xf0
#define V2_SGIR_TARGET_SHIFT	16
#define V3_SGI1R_INTID_SHIFT	24

static bool gic_is_v3;
static int gic_nr_cpus;

static void v2_init_cpu(void)
{
	writel(V2_ICFGR_EDGE, V2_GICD_ICFGR2);
	writel(BIT(0), V2_GICD_ITARGETSR8);
	writel(BIT(SGI_INTID) | BIT(TIMER_INTID), V2_GICD_ISENABLER0);
	writel(BIT(SPI_INTID - MIN_SPI), V2_GICD_ISENABLER1);
	writel(1, V2_GICD_CTLR);
	writel(V2_PMR_ALL, V2_GICC_PMR);
	writel(1, V2_GICC_CTLR);
}

static void v3_init_cpu(void)
{
	gic_init(GIC_V3, gic_nr_cpus);
	gic_irq_set_config(SPI_INTID, true);
	gic_irq_enable(SGI_INTID);
	gic_irq_enable(TIMER_INTID);
	gic_irq_enable(SPI_INTID);
}

bool wfx_irq_without_gic(void)
{
	return getenv("WFX_NO_GIC") && strcmp(getenv("WFX_NO_GIC"), "0");
}

void wfx_irq_require(void)
{
	if (!gic_nr_cpus)
		GUEST_SYNC(WFX_SYNC_NEEDS_GIC);
}

void wfx_irq_init_cpu(void)
{
	if (gic_is_v3)
		v3_init_cpu();
	else if (gic_nr_cpus)
		v2_init_cpu();
}

void wfx_irq_mask_by_priority(void)
{
	wfx_irq_require();
	if (gic_is_v3) {
		gic_set_priority(TIMER_INTID, ORDINARY_PRIORITY);
		gic_set_priority_mask(ORDINARY_PRIORITY);
	} else {
		writel(ORDINARY_PRIORITY << TIMER_INTID % 4 * 8, V2_GICD_IPRIORITYR6);
		writel(ORDINARY_PRIORITY, V2_GICC_PMR);
	}
}

void wfx_irq_send_sgi(unsigned int target)
{
	wfx_irq_require();
	dsb(ishst);
	if (gic_is_v3)
		write_sysreg_s(SGI_INTID << V3_SGI1R_INTID_SHIFT | BIT(target), SYS_ICC_SGI1R_EL1);
	else
		writel(BIT(V2_SGIR_TARGET_SHIFT + target) | SGI_INTID, V2_GICD_SGIR);
	isb();
}

/* The count comes last: whoever sees it knows that the GIC is done with the interrupt. */
static void handle_irq(struct ex_regs *regs)
{
	struct wfx_guest *guest = wfx_guest_of(guest_get_vcpuid());
	u32 iar = gic_is_v3 ? gic_get_and_ack_irq() : readl(V2_GICC_IAR);
	u32 intid = iar & V2_IAR_INTID;
	bool tick = intid == TIMER_INTID && timer_get_ctl(VIRTUAL) == (CTL_ENABLE | CTL_ISTATUS);

	if (intid == IAR_SPURIOUS)
		return;
	if (tick)
		timer_set_ctl(VIRTUAL, 0);

	if (gic_is_v3)
		gic_set_eoi(iar);
	else
		writel(iar, V2_GICC_EOIR);

	if (tick)
		wfx_count(&guest->ticks);
	else if (intid == SGI_INTID)
		wfx_count(&guest->sgis);
	else if (intid == SPI_INTID)
		wfx_count(&guest->spis);
}

static void v2_add_frame(struct kvm_vm *vm, int gic, u64 type, u64 gpa)
{
	kvm_device_attr_set(gic, KVM_DEV_ARM_VGIC_GRP_ADDR, type, &gpa);
	virt_map(vm, gpa, gpa, 1);
}

static int v2_setup(struct kvm_vm *vm)
{
	int gic = kvm_create_device(vm, KVM_DEV_TYPE_ARM_VGIC_V2);

	v2_add_frame(vm, gic, KVM_VGIC_V2_ADDR_TYPE_DIST, V2_DIST_GPA);
	v2_add_frame(vm, gic, KVM_VGIC_V2_ADDR_TYPE_CPU, V2_CPU_GPA);
	kvm_device_attr_set(gic, KVM_DEV_ARM_VGIC_GRP_CTRL, KVM_DEV_ARM_VGIC_CTRL_INIT, NULL);
	return gic;
}

int wfx_irq_setup(struct kvm_vm *vm, int nr_vcpus)
{
	int gic = wfx_irq_without_gic() ? -1 : vgic_v3_setup(vm, nr_vcpus, NR_IRQS);

	write_guest_global(vm, gic_is_v3, gic >= 0);
	write_guest_global(vm, gic_nr_cpus, wfx_irq_without_gic() ? 0 : nr_vcpus);
	if (gic < 0 && !wfx_irq_without_gic())
		gic = v2_setup(vm);

	vm_init_descriptor_tables(vm);
	vm_install_exception_handler(vm, VECTOR_IRQ_CURRENT, handle_irq);
	vm_install_exception_handler(vm, VECTOR_IRQ_LOWER_64, handle_irq);
	return gic;
}

void wfx_irq_raise_spi(struct kvm_vm *vm)
{
	if (wfx_irq_without_gic())
		wfx_skip(WFX_NEEDS_GIC);
	kvm_arm_irq_line(vm, SPI_INTID, 1);
}
