// SPDX-License-Identifier: GPL-2.0
/* A load on an MCS lock in user space. A thread on every CPU takes it, and spins with no hint. */
#include <stdbool.h>

#include "meter.h"
#include "util.h"

#define HOLD_INSNS	1000

struct node {
	struct node *_Atomic next;
	atomic_bool granted;
};

static struct node *_Atomic tail;

static void lock(struct node *node)
{
	struct node *prev;

	node->next = NULL;
	node->granted = false;
	prev = atomic_exchange(&tail, node);
	if (!prev)
		return;

	prev->next = node;
	while (!node->granted)
		;
}

static void unlock(struct node *node)
{
	struct node *last = node;

	if (atomic_compare_exchange_strong(&tail, &last, NULL))
		return;

	while (!node->next)
		;
	node->next->granted = true;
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
