// SPDX-License-Identifier: GPL-2.0
/* A load on an MCS lock in user space. A thread on every CPU takes it, and spins with no hint. */
#include <stdbool.h>
#include <stdint.h>

#include "meter.h"
#include "util.h"

#define HOLD_INSNS	1000

struct node {
	atomic_uintptr_t next;
	atomic_bool granted;
};

static atomic_uintptr_t tail;

static void lock(struct node *node)
{
	struct node *prev;

	node->next = 0;
	node->granted = false;
	prev = (struct node *)atomic_exchange(&tail, (uintptr_t)node);
	if (!prev)
		return;

	prev->next = (uintptr_t)node;
	while (!node->granted)
		;
}

static void unlock(struct node *node)
{
	uintptr_t last = (uintptr_t)node;

	if (atomic_compare_exchange_strong(&tail, &last, 0))
		return;

	while (!node->next)
		;
	((struct node *)node->next)->granted = true;
}

static void take_turns(int)
{
	for (struct node node;; meter_count()) {
		lock(&node);
		work(HOLD_INSNS);
		unlock(&node);
	}
}

int main(void)
{
	on_each_cpu(take_turns);
}
